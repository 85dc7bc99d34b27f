/* The importer's parsers, and its translators on damaged files. */

#include <stdlib.h>
#include <string.h>

#include "../random.h"
#include "cli/import/format.h"
#include "cli/import/slurm.h"
#include "unit.h"

static void test_lines_are_joined_and_keep_their_numbers(void **state)
{
    struct lines lines = {0};
    lines_split("# one\r\n A=1,\\ # why\r\n# between\r\n  2 B=\\#3\r\n\r\nC=4\\", COMMENTS_ANYWHERE,
                &lines);
    assert_int_equal(lines.count, 2);
    assert_string_equal(lines.items[0].text, "A=1,  2 B=#3");
    assert_int_equal(lines.items[0].number, 2);
    assert_string_equal(lines.items[1].text, "C=4");
    assert_int_equal(lines.items[1].number, 6);
    lines_free(&lines);
}

static void test_slurm_values(void **state)
{
    static const char *const cases[][2] = {
        {"A = 7-0", "A:7-0;"},
        {"Params= depth=3, wide", "Params:depth=3,wide;"},
        {"Name=p Groups= Default=YES", "Name:p;Groups:;Default:YES;"},
        {"Name=p Reason=\"a = b\" X=\"\"", "Name:p;Reason:a = b;X:;"},
        {"include \"my nodes.conf\"", "include:my nodes.conf;"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct pairs pairs = {0};
        struct buf got = {0};
        struct error err;
        assert_true(slurm_parse_line(cases[i][0], &pairs, &err));
        VEC_EACH (pair, &pairs)
            buf_printf(&got, "%s:%s;", pair->key, pair->value);
        assert_string_equal(buf_text(&got), cases[i][1]);
        slurm_pairs_free(&pairs);
        buf_free(&got);
    }
}

static void translate_slurm(struct import *import, const char *text)
{
    struct slurm_site site = {0};
    struct lines lines = {0};
    struct error err;
    lines_split(text, COMMENTS_ANYWHERE, &lines);
    VEC_EACH (line, &lines) {
        struct record record = {{"site", line->number}};
        if (slurm_parse_line(line->text, &record.pairs, &err))
            *VEC_ADD(&site) = record;
        else
            slurm_pairs_free(&record.pairs);
    }
    import_slurm(import, &site);
    slurm_site_free(&site);
    lines_free(&lines);
}

static const struct sample {
    enum format format;
    translator *translate;
    const char *text;
} samples[] = {
    {FORMAT_SLURM, translate_slurm,
     "Licenses=a:2\nPreemptMode=GANG,SUSPEND\nNodeName=n[1-2] Sockets=2 Gres=gpu:t4:1(S:0),x:2K\n"
     "Name=gpu File=/dev/g0\nNodeSet=s Nodes=n1\nDownNodes=s Reason=\"a b\"\n"
     "PartitionName=p Nodes=s QOS=q Priority=2 TRESBillingWeights=cpu=1,gres/x=2 AllocNodes=h\n"},
    {FORMAT_QMGR, import_qmgr,
     "create resource r type=long, flag=nh\ncreate queue q\nset queue q max_run = [u:a=1]\n"
     "s n n1 resources_available.r += 2; unset server comment\nset sched preempt_prio = \"a+b\"\n"
     "import hook h application/x-python base64 -\nAAAA\n\nset server acl_hosts = a+b\n"},
    {FORMAT_SACCTMGR, import_sacctmgr,
     "Cluster - 'c':QOS='+a'\nAccount - 'b':GrpTRES=cpu=1,gres/gpu:t4=2\nParent - 'b'\n"
     "User - 'u':Coordinator='b':Fairshare=parent\nQOS - 'a':Flags=NoDecay:PreemptMode=cancel\n"},
    {FORMAT_SCHED_CONFIG, import_sched_config,
     "fair_share: false all\nfairshare_decay_factor: 0.7\npreempt_order: \"SCR 50 S\" # why\n"},
    {FORMAT_DEDICATED_TIME, import_dedicated_time, "01/02/2099 08:00 01/02/2099 09:00\n"},
    {FORMAT_PBS_SHARES, import_pbs_shares,
     "g 5 root 10\nu 6 g 1\nv : Grp: 0 cgrp: 7 Shares: 1 Usage: 9 Perc: 1%\n"},
    {FORMAT_SSHARE, import_sshare, "Account|User|RawUsage\nroot||5\n a|u|5\n"},
};

static void damage(struct buf *text, uint64_t *seed)
{
    static const char odd[] = "=,:;'\"\\[]()#-+/ \n9a\xff";
    size_t at = (size_t)random_below(seed, (int64_t)text->size);
    size_t cut = (size_t)random_below(seed, (int64_t)MIN_OF(8, text->size - at));
    text->data[at] = odd[random_below(seed, sizeof odd - 1)];
    memmove(text->data + at + 1, text->data + at + 1 + cut, text->size - at - 1 - cut);
    buf_resize(text, text->size - cut);
}

static void test_every_fault_and_note_names_a_line(void **state)
{
    uint64_t seed = 1;
    size_t faults = 0;
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        assert_int_equal(format_of(samples[i].text), samples[i].format);
    for (size_t round = 0; round < 3000; round++) {
        const struct sample *sample = &samples[round % COUNT_OF(samples)];
        struct import import;
        struct buf text = {0};
        buf_add_text(&text, sample->text);
        for (int64_t left = random_below(&seed, 4); left--;)
            damage(&text, &seed);
        import_init(&import, 1000);
        import.place.file = "site";
        sample->translate(&import, text.data);
        VEC_EACH (fault, &import.faults)
            assert_true(text_after(*fault, "site: line ") && !text_after(*fault, "site: line 0"));
        VEC_EACH (note, &import.notes)
            assert_in_range(note->lines.items[0], 1, 12);
        faults += import.faults.count;
        plan_format(&import.plan, &text);
        import_free(&import);
        buf_free(&text);
    }
    assert_true(faults > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lines_are_joined_and_keep_their_numbers),
        cmocka_unit_test(test_slurm_values),
        cmocka_unit_test(test_every_fault_and_note_names_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
