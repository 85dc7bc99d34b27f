#include "cli/berth/doctor.h"

#include <stdlib.h>

#include "base/home.h"
#include "base/hostlist.h"
#include "cli/berth/commands.h"
#include "cli/berth/say.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"

static const struct option_def options[] = {
    {0, "json", OPTION_FLAG, option_set_flag, 0, .help = "print JSON"},
};

const struct manual berth_doctor_manual = {
    .usage = "[--json]",
    .about = "Checks this host and the cluster, and gives the remedy for each finding. It changes "
             "nothing. The exit status is 1 after a fault, which keeps jobs from running or puts "
             "them at risk, and 0 after mere warnings and notes.\n"
             "Run it as a manager on the server's host to check everything.",
    .example = "berth doctor",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static const char *const severity_words[] = {"note", "warning", "fault"};

static const struct check {
    const char *name;
    host_check *of_host;
    node_check *of_node;
    bool needs_server;
} checks[] = {
    {"scheduling", check_scheduling, NULL, true},     {"nodes", NULL, check_state, true},
    {"cgroups", check_own_cgroups, check_cgroups},    {"limits", check_limits},
    {"clocks", check_own_clock, check_clock},         {"disks", check_folder, check_disk},
    {"certificates", check_certificates, NULL, true}, {"hooks", check_hooks, NULL, true},
    {"versions", NULL, check_version, true},          {"commands", check_path},
};

void exam_find(struct exam *exam, enum severity severity, const char *remedy, const char *format,
               ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    struct finding *same = NULL;
    VEC_EACH (finding, &exam->findings)
        if (finding->check == exam->check && text_equal(finding->text, text.data))
            same = finding;
    if (!same) {
        same = VEC_ADD(&exam->findings);
        *same = (struct finding){exam->check, severity, buf_take(&text), text_copy(remedy)};
    }
    if (exam->node)
        strings_add(&same->nodes, exam->node);
    buf_free(&text);
}

static void run_check(struct exam *exam, const struct check *check)
{
    exam->check = check->name;
    exam->skipped = check->needs_server && !exam->cluster ? "the server does not answer" : NULL;
    if (check->of_host && !exam->skipped)
        check->of_host(exam);
    for (size_t i = 0; check->of_node && exam->cluster && i < exam->cluster->nodes.count; i++) {
        exam->node = exam->cluster->nodes.items[i].name;
        check->of_node(exam, &exam->cluster->nodes.items[i]);
    }
    exam->node = NULL;
}

static void print_finding(const struct finding *finding)
{
    struct buf line = {0};
    buf_printf(&line, "%s: ", finding->check);
    hostlist_format(&finding->nodes, &line);
    buf_printf(&line, "%s%s", finding->nodes.count ? ": " : "", finding->text);
    say(severity_words[finding->severity], &line);
    buf_add_text(&line, finding->remedy);
    say("", &line);
    buf_free(&line);
}

static json_t *json_from_finding(const struct finding *finding)
{
    json_t *nodes = json_array();
    VEC_EACH (node, &finding->nodes)
        json_array_append_new(nodes, json_from_text(*node));
    return json_pack("{ss ss so so so}", "check", finding->check, "severity",
                     severity_words[finding->severity], "text", json_from_text(finding->text),
                     "remedy", json_from_text(finding->remedy), "nodes", nodes);
}

struct outcomes {
    struct strings passed;
    struct strings skipped; /* each with the cause */
};

static void print_text(const struct findings *findings, const struct outcomes *outcomes)
{
    struct buf line = {0};
    VEC_EACH (finding, findings)
        print_finding(finding);
    VEC_EACH (skipped, &outcomes->skipped) {
        buf_add_text(&line, *skipped);
        say("skipped", &line);
    }
    strings_join(&outcomes->passed, ", ", &line);
    if (line.size)
        say("ok", &line);
    buf_free(&line);
}

static void print_json(const struct findings *findings, const struct outcomes *outcomes)
{
    json_t *found = json_array();
    json_t *passed = json_array();
    json_t *skipped = json_array();
    VEC_EACH (finding, findings)
        json_array_append_new(found, json_from_finding(finding));
    VEC_EACH (name, &outcomes->passed)
        json_array_append_new(passed, json_string(*name));
    VEC_EACH (text, &outcomes->skipped)
        json_array_append_new(skipped, json_string(*text));
    json_print(json_pack("{so so so}", "findings", found, "passed", passed, "skipped", skipped));
}

static void examine(struct exam *exam, struct outcomes *outcomes)
{
    for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
        size_t before = exam->findings.count;
        run_check(exam, check);
        if (exam->skipped)
            strings_give(&outcomes->skipped, text_format("%s: %s", check->name, exam->skipped));
        else if (exam->findings.count == before)
            strings_add(&outcomes->passed, check->name);
    }
}

int berth_doctor(int argc, char **argv)
{
    bool json = false;
    struct reply reply;
    struct outcomes outcomes = {0};
    berth_parse(&berth_doctor_manual, argc, argv, &json, NULL);
    char *home = home_find();
    struct exam exam = {home, client_list_cluster(true, &reply) ? &reply : NULL, "server"};
    if (!exam.cluster)
        exam_find(&exam, SEVERITY_FAULT,
                  "Start it with 'berth up' or 'systemctl start berth-server', or set BERTH_HOME.",
                  "%s", reply.error.text);
    examine(&exam, &outcomes);
    (json ? print_json : print_text)(&exam.findings, &outcomes);
    int status = 0;
    VEC_EACH (finding, &exam.findings) {
        status |= finding->severity == SEVERITY_FAULT;
        free(finding->text);
        free(finding->remedy);
        strings_free(&finding->nodes);
    }
    VEC_FREE(&exam.findings);
    strings_free(&outcomes.passed);
    strings_free(&outcomes.skipped);
    reply_free(&reply);
    free(home);
    return status;
}
