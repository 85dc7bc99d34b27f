/* The pbs module: what hooks see, and what their changes do to the model. */

#include "hook_rig.h"
#include "hooks/total.h"

static const struct job *edited(const struct hook_result *result)
{
    job_edits_apply(&result->edits, &input.job);
    return &input.job;
}

static void assert_fails(const char *line, const char *words)
{
    char *script = text_format("import pbs\ne = pbs.event()\nj = e.job\n%s\n", line);
    assert_ends(run(script), ENDING_FAILED, words);
    free(script);
}

static void values_behave_as_hooks_expect(void **state)
{
    new_event(HOOK_QUEUEJOB);
    accepted("import copy, json, re\n"
             "assert pbs.size('1gb') == pbs.size('1024MB') > pbs.size(5) and not pbs.size('0kb')\n"
             "assert str(pbs.size('1gb') + pbs.size('1mb')) == '1049600kb'\n"
             "assert pbs.size('1kw') == 8192 and pbs.size('1kb') != None\n"
             "assert copy.deepcopy(pbs.size('2g')) - pbs.size('1g') == pbs.size('1g')\n"
             "assert pbs.size_to_kbytes(pbs.size('2mb')) == 2048\n"
             "assert pbs.duration('01:00:30') == 3630 and repr(pbs.duration('1:30')) == '90'\n"
             "assert pbs.duration(pbs.duration('1:00')) == copy.copy(pbs.duration(60))\n"
             "assert repr(pbs.select('2:ncpus=1')) == '2:ncpus=1' and pbs.place('pack:excl')\n"
             "assert pbs.select('3:ncpus=1+2').increment_chunks('50%') == '4:ncpus=1+3'\n"
             "assert isinstance(pbs.int(3), pbs.pbs_int) and not pbs.pbs_bool('False')\n"
             "assert pbs.EXECJOB_BEGIN & pbs.MOM_EVENTS and not e.type & pbs.MOM_EVENTS\n"
             "assert pbs.pbs_conf['PBS_SERVER'] == pbs.server().name == 'head'\n"
             "for make, bad in [(pbs.size, 'x'), (pbs.duration, '1h'), (pbs.place, 'here')]:\n"
             "    try: make(bad)\n"
             "    except pbs.BadResourceValueError: continue\n"
             "    assert False, bad\n");
}

static void a_submission_is_seen_as_it_was_written(void **state)
{
    new_event(HOOK_QUEUEJOB);
    accepted("r = j.Resource_List\n"
             "assert (j.id, j.queue, e.requestor, e.requestor_host) == ('', '', 'ada', 'head')\n"
             "assert r['select'] is r['ncpus'] is r['mem'] is r['note'] is j.Job_Owner is None\n"
             "assert j.Account_Name is j.project is j.interactive is None and not r.keys()\n"
             "assert j.Job_Name != 'solver' and str(j.Job_Name) == 'solver'\n"
             "assert not hasattr(e, 'job_o') and pbs.hook_config_filename is None");
    input.job.queue = text_copy("workq");
    input.job.account = text_copy("chem");
    ask_for("select=2:ncpus=2:mem=1gb:ngpus=1,walltime=90,scratch=3gb,fast=true");
    accepted("r = j.Resource_List\n"
             "assert repr((r['select'], r['ncpus'], r.walltime, r['ngpus'])) == "
             "'(2:ncpus=2:mem=1gb:ngpus=1, None, 90, None)'\n"
             "assert [type(v).__name__ for v in (j.Job_Name, j.Account_Name, j.queue, r['select'],"
             " r['walltime'])] == ['name', 'pbs_str', '_queue', 'select', 'duration']\n"
             "assert str(j.queue) == j.queue.name == 'workq' and 'select' in r and 'mem' not in r\n"
             "assert r['scratch'] == pbs.size('3072mb') and r['fast'] == True");
    new_event(HOOK_QUEUEJOB);
    ask_for("ncpus=2,mem=1gb");
    accepted("r = j.Resource_List\n"
             "assert repr((r['select'], r['ncpus'], r['mem'])) == '(None, 2, 1gb)'");
}

static void attributes_and_variables_can_be_set_and_unset(void **state)
{
    struct context context = {0};
    struct error err;
    new_event(HOOK_QUEUEJOB);
    input.job.account = text_copy("chem");
    strings_add(&context.env, "OLD=1");
    strings_add(&context.env, "RAW=\xff");
    codec_encode(&context_schema, &context, 0, &input.context);
    object_free(&context_schema, &context);
    const struct hook_result *result =
        accepted("j.project = 'p_' + j.Account_Name; j.Account_Name = None; j.Priority = -5\n"
                 "j.Hold_Types = pbs.hold_types('us'); j.Rerunable = False; j.queue = 'long'\n"
                 "j.Execution_Time = 2e9; j.Join_Path = 'oe'; j.Output_Path = 'head:/out/log'\n"
                 "j.depend = pbs.depend('afterok:3'); j.Job_Name = 'new'; j.comment = 'a, \"b\"'\n"
                 "j.Variable_List['N'] = 4; j.Variable_List['OLD'] = None\n"
                 "assert j.Variable_List['NONE'] is None and str(j.queue) == 'long'");
    const struct job *job = edited(result);
    assert_string_equal(job->project, "p_chem");
    assert_null(job->account);
    assert_int_equal(job->priority, -5);
    assert_int_equal(job->holds, HOLD_USER | HOLD_SYSTEM);
    assert_false(job->rerunnable);
    assert_string_equal(job->queue, "long");
    assert_int_equal(job->begin, 2000000000);
    assert_int_equal(job->join, JOIN_TO_OUTPUT);
    assert_string_equal(job->output_path, "/out/log");
    assert_int_equal(job->depend.list.count, 1);
    assert_string_equal(job->comment, "a, \"b\"");
    assert_true(strings_contain(&result->summary, "project = p_chem"));
    assert_true(codec_decode(&context_schema, &context, result->edits.context.data,
                             result->edits.context.size, &err));
    assert_int_equal(context.env.count, 2);
    assert_string_equal(pairs_get(&context.env, "RAW"), "\xff");
    assert_string_equal(pairs_get(&context.env, "N"), "4");
    object_free(&context_schema, &context);
}

static void a_bad_change_fails_the_hook_and_names_the_cause(void **state)
{
    new_event(HOOK_QUEUEJOB);
    assert_fails("j.Resource_List['nosuch'] = 1", "UnsetResourceNameError");
    assert_fails("j.Resource_List['scratch'] = 'lots'", "BadResourceValueError");
    assert_fails("j.Resource_List['select'] = '1:ncpus=x'", "Resource_List.select");
    assert_fails("j.nosuch = 1", "no attribute 'nosuch'");
    assert_fails("j.euser = 'root'", "cannot be changed");
    assert_fails("j.Priority = 9999", "Priority");
    assert_fails("j.delete()", "on a node");
    input.event = HOOK_JOBOBIT;
    assert_fails("j.project = 'p'", "cannot be changed");
}

static void resources_reshape_a_pbs_job(void **state)
{
    new_event(HOOK_QUEUEJOB);
    ask_for("ncpus=2,mem=1gb,walltime=60,note=x");
    const struct job *job = edited(accepted("r = j.Resource_List\nr['mem'] += pbs.size('1gb')\n"
                                            "r['walltime'] = None; r['note'] = 'a,\"b\" c'"));
    assert_int_equal(demand_mem(&job->demand), INT64_C(2) << 30);
    assert_int_equal(demand_cpus(&job->demand), 2);
    assert_int_equal(job->walltime, 0);
    assert_string_equal(demand_find(&job->demand, "note")->text, "a,\"b\" c");
    edited(accepted("j.Resource_List['select'] = pbs.select('3:ncpus=4')"));
    edited(accepted("j.Resource_List['place'] = pbs.place('scatter')"));
    assert_int_equal(demand_cpus(&job->demand), 12);
    assert_int_equal(demand_mem(&job->demand), 0);
    assert_int_equal(job->demand.per_node, 1);
    edited(accepted("j.Resource_List['place'] = None"));
    assert_int_equal(job->demand.per_node, 0);
    assert_int_equal(demand_cpus(&job->demand), 12);
}

/* sbatch -N 2 --gres=gpu:2 --mem-per-cpu=1G -p short,long -q low */
static void submit_from_slurm(void)
{
    struct demand *demand = &input.job.demand;
    new_event(HOOK_QUEUEJOB);
    input.job.dialect = DIALECT_SLURM;
    input.job.qos = text_copy("low");
    strings_split(&input.job.queues, "short,long", ",");
    demand->chunks.items[0].count = 0;
    demand->min_nodes = demand->max_nodes = 2;
    demand->per_node = 1;
    demand->mem_per_cpu = 1 << 30;
    resources_ask(&demand->node_resources, "ngpus", "2");
}

static void a_slurm_request_changes_only_where_it_is_touched(void **state)
{
    submit_from_slurm();
    const struct hook_result *result = accepted(
        "r = j.Resource_List\n"
        "assert (j.partition, j.qos, r['ngpus'], r['ncpus']) == ('short,long', 'low', 4, 2)\n"
        "assert 'ngpus=2' in str(r['select']) and r['mem'] == pbs.size('2gb')\n"
        "r['select'] = pbs.select(str(r['select'])); r['walltime'] = pbs.duration(60)\n"
        "j.partition = 'gpu'; j.qos = 'high'; j.account = 'chem'");
    assert_false(strings_contain(&result->edits.changed, "demand"));
    const struct job *job = edited(result);
    assert_string_equal(job->queue, "gpu");
    assert_int_equal(job->queues.count, 0);
    assert_string_equal(job->qos, "high");
    assert_string_equal(job->account, "chem");
    edited(accepted("j.Resource_List['ngpus'] = 2"));
    assert_int_equal(resources_get(&job->demand.node_resources, "ngpus"), 1);
    assert_int_equal(job->demand.min_nodes, 2);
    assert_int_equal(job->demand.mem_per_cpu, 1 << 30);
    edited(accepted("r = j.Resource_List; r['select'] = str(r['select']) + ':mpiprocs=1'"));
    accepted("r = j.Resource_List\nassert r['ngpus'] == 2 and r['mem'] == pbs.size('2gb'), r\n"
             "assert 'scatter' in str(r['place']), r");
}

static void modifyjob_shows_only_the_edits(void **state)
{
    new_event(HOOK_MODIFYJOB);
    input.job.id = 7;
    ask_for("select=2,walltime=60");
    object_copy(&job_schema, &input.old_job, &input.job);
    input.job.walltime = 120;
    const struct hook_result *result = accepted(
        "assert j.id == e.job_o.id == '7.head' and j.Job_Name is j.queue is None\n"
        "assert j.Resource_List.keys() == ['walltime'] and j.Resource_List.walltime == 120\n"
        "assert e.job_o.Resource_List['walltime'] == 60\n"
        "assert e.job_o.job_state == pbs.JOB_STATE_QUEUED\n"
        "j.Resource_List['walltime'] = 90");
    assert_int_equal(edited(result)->walltime, 90);
}

static void a_node_hook_sees_its_run_and_edits_its_node(void **state)
{
    new_event(HOOK_EXECJOB_EPILOGUE);
    start_job();
    input.job.run.outcome = OUTCOME_FAILED;
    input.job.run.exit_code = 4;
    input.job.output_path = text_copy("/home/ada/out.%j");
    const struct hook_result *result = accepted(
        "assert j.in_ms_mom() and j.Exit_status == 4 and j.run_count == 1\n"
        "assert j.Job_Owner == 'ada@head' and j.stdout_file() == '/home/ada/out.7'\n"
        "assert [(c.vnode_name, c.chunk_resources['ncpus'], c.chunk_resources['mem'])"
        " for c in j.exec_vnode.chunks] == [(n, 2, pbs.size('1gb')) for n in ('node1', 'node2')]\n"
        "assert j.Resource_List['ncpus'] == 4 and j.resources_used['walltime'] is not None\n"
        "node = e.vnode_list[pbs.get_local_nodename()]\n"
        "node.state = pbs.ND_OFFLINE; node.comment = None\n"
        "node.resources_available['scratch'] = pbs.size('1tb')\n"
        "j.resources_used['scratch'] = pbs.size('1gb'); j.rerun()");
    const struct edits *edits = &result->nodes.items[0].edits;
    assert_string_equal(result->nodes.items[0].node, "node1");
    assert_int_equal(edits->count, 3);
    assert_string_equal(edits->items[0].name, "offline");
    assert_int_equal(edits->items[1].op, EDIT_UNSET);
    assert_string_equal(edits->items[2].value, "1tb");
    assert_string_equal(result->edits.used.items[0], "scratch=1gb");
    assert_true(result->edits.rerun);
    input.rank = 1;
    accepted("assert not j.in_ms_mom() and j.Exit_status == 0");
}

static void a_resource_without_flag_m_reads_none_and_is_named(void **state)
{
    new_event(HOOK_EXECJOB_BEGIN);
    start_job();
    resources_ask(&input.job.demand.resources, "scratch", "1gb");
    resources_ask(&input.job.demand.resources, "note", "x");
    strings_add(&input.job.values.withheld, "secret");
    assert_int_equal(accepted("assert j.Resource_List['scratch']")->missing.count, 0);
    assert_string_equal(accepted("assert j.Resource_List['note'] is None")->missing.items[0],
                        "note");
    assert_string_equal(
        run("import pbs\npbs.event().job.Resource_List['secret'].split()")->missing.items[0],
        "secret");
}

static void launch_can_wrap_the_program(void **state)
{
    new_event(HOOK_EXECJOB_LAUNCH);
    start_job();
    input.progname = text_copy("/bin/sh");
    strings_split(&input.argv, "sh job", " ");
    strings_split(&input.env, "A=1 B=2", " ");
    assert_false(accepted("assert e.argv == ['sh', 'job'] and e.env['A'] == '1'")->relaunch);
    const struct hook_result *result =
        accepted("old = list(e.argv); e.argv = []; e.argv.append('env'); e.argv += old\n"
                 "e.progname = '/usr/bin/env'; del e.env['A']; e.env['C'] = 3");
    struct buf text = {0};
    strings_join(&result->argv, " ", &text);
    assert_built(&text, "env sh job");
    strings_join(&result->env, " ", &text);
    assert_built(&text, "B=2 C=3");
    assert_string_equal(result->progname, "/usr/bin/env");
}

static void a_periodic_hook_edits_the_jobs_of_its_node(void **state)
{
    new_event(HOOK_EXECHOST_PERIODIC);
    start_job();
    *VEC_ADD(&input.jobs) = input.job;
    object_init(&job_schema, &input.job);
    const struct hook_result *result = accepted("assert list(e.job_list) == ['7.head']\n"
                                                "e.job_list['7.head'].delete()");
    assert_int_equal(result->jobs.items[0].job.id, 7);
    assert_true(result->jobs.items[0].remove);
}

static void other_events_have_their_objects(void **state)
{
    new_event(HOOK_MANAGEMENT);
    input.change = (struct config_change){CONFIG_SET, CONFIG_QUEUE};
    strings_add(&input.change.names, "workq");
    edits_add(&input.change.edits, "resources_max.ncpus", EDIT_ADD, "4");
    accepted(
        "m = e.management; a = m.attribs[0]\n"
        "assert (m.cmd, m.objtype, m.objname) == (pbs.MGR_CMD_SET, pbs.MGR_OBJ_QUEUE, 'workq')\n"
        "assert (a.name, a.resource, a.value) == ('resources_max', 'ncpus', '4')");
    new_event(HOOK_MODIFYVNODE);
    for (int i = 0; i < 2; i++) {
        struct node *node = objects_add(&node_schema, &input.nodes);
        node->name = text_copy("node1");
        node->connected = true;
        node->offline = i == 0;
    }
    accepted("assert e.vnode.state == pbs.ND_OFFLINE and e.vnode_o.state == pbs.ND_FREE\n"
             "assert e.vnode.extract_state_strs() == ['ND_STATE_OFFLINE']");
    new_event(HOOK_RESVSUB);
    input.reservation.start = 2000000000;
    input.reservation.end = 2000007200;
    const struct hook_result *result =
        accepted("assert e.resv.reserve_duration == 7200\n"
                 "e.resv.reserve_duration = pbs.duration('1:00:00')");
    assert_string_equal(result->reservation.items[0].name, "duration");
    assert_string_equal(result->reservation.items[1].name, "end");
    struct hook_result total = {0};
    total_add(&total, accepted("e.resv.Resource_List['select'] = '3:ncpus=2'"), &input);
    assert_int_equal(demand_cpus(&input.reservation.demand), 6);
    object_free(&hook_result_schema, &total);
}

HOOK_TEST_MAIN(cmocka_unit_test(values_behave_as_hooks_expect),
               cmocka_unit_test(a_submission_is_seen_as_it_was_written),
               cmocka_unit_test(attributes_and_variables_can_be_set_and_unset),
               cmocka_unit_test(a_bad_change_fails_the_hook_and_names_the_cause),
               cmocka_unit_test(resources_reshape_a_pbs_job),
               cmocka_unit_test(a_slurm_request_changes_only_where_it_is_touched),
               cmocka_unit_test(modifyjob_shows_only_the_edits),
               cmocka_unit_test(a_node_hook_sees_its_run_and_edits_its_node),
               cmocka_unit_test(a_resource_without_flag_m_reads_none_and_is_named),
               cmocka_unit_test(launch_can_wrap_the_program),
               cmocka_unit_test(a_periodic_hook_edits_the_jobs_of_its_node),
               cmocka_unit_test(other_events_have_their_objects))
