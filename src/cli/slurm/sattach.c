/* sattach: shows the output of a step that another command runs. It starts itself on each of the
 * step's nodes, where it listens to the step's usher; see model/step_attach.h. */

#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/shared/step_client.h"
#include "cli/shared/step_helper.h"
#include "cli/slurm/allocation_request.h"
#include "cli/slurm/commands.h"
#include "model/step_attach.h"

/* What the nodes are told, as their arguments. A filter is a task, or UNSET. */
enum { STEP, TASKS, LABEL, OUTPUT_FILTER, ERROR_FILTER, NUMBERS };

struct sattach {
    int64_t numbers[NUMBERS];
    bool label;
    bool layout;
};

static bool set_filter(void *task, const char *value, struct error *err)
{
    return (number_parse(value, task) && *(int64_t *)task >= 0) ||
           FAIL(err, ERR_BAD_VALUE, "'%.80s' is not a task's number", value);
}

#define FILTER(which) OPTION_VALUE, set_filter, offsetof(struct sattach, numbers[which])
#define ONLY_WATCHES \
    "a step's input belongs to its own srun: for a shell beside it, use srun --jobid --overlap " \
    "--pty"

static const struct option_def defs[] = {
    {'l', "label", OPTION_SETS_FLAG(struct sattach, label), NULL,
     "start each line with its task's number"},
    {0, "layout", OPTION_SETS_FLAG(struct sattach, layout), NULL,
     "just print which tasks are on which node"},
    {0, "output-filter", FILTER(OUTPUT_FILTER), "0", "show only this task's standard output"},
    {0, "error-filter", FILTER(ERROR_FILTER), "0", "show only this task's standard error"},
    {'Q', "quiet", OPTION_FLAG, option_already_so, .help = "add nothing but errors, as always"},
    {'h', "help", OPTION_FLAG, option_already_so, .help = "print a summary"},
    {'u', "usage", OPTION_FLAG, option_already_so},
    {'V', "version", OPTION_FLAG, option_already_so, .help = "print the version"},
    VERBOSE_ROW,
    {0, "input-filter", OPTION_VALUE, OPTION_REFUSED(ONLY_WATCHES)},
    {0, "pty", OPTION_FLAG, OPTION_REFUSED(ONLY_WATCHES)},
    {0, "debugger-test", OPTION_FLAG, OPTION_REFUSED(NO_DEBUGGERS)},
};

static const struct option_table options = OPTION_TABLE(defs);

const struct manual sattach_manual = {
    .usage = "[OPTION...] JOB.STEP",
    .about =
        "Shows what a running step prints, from its latest few lines until it ends.\n"
        "It exits with the highest status of the tasks that it saw end. Ctrl-C leaves the step "
        "running. Output that goes to a file for each task or node is not shown.",
    .example = "sattach -l 12.0\nsattach --layout 12.0",
    .options = &options,
    .differences =
        (const char *const[]){
            "It only watches, and sends the tasks no input, so that looking at a step cannot "
            "disturb it. For the same reason it skips output, and says so, if it is read too "
            "slowly.",
            "It runs as a step named sattach, which takes a step's id and is listed by sacct.",
            NULL,
        },
};

/* The part's folder is that of its notice, and is entered since its path may not fit in an address.
 * -1 if the step has ended on this node. */
static int connect_to_usher(int64_t step)
{
    struct sockaddr_un address = {AF_UNIX};
    char *notice = text_copy(text_or(getenv("BERTH_NOTICE"), ""));
    int fd = chdir(dirname(notice)) == 0 ? socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0) : -1;
    free(notice);
    snprintf(address.sun_path, sizeof address.sun_path, ATTACH_DOOR, step);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

static void print(struct buf *text, bool is_error)
{
    fd_write_all(is_error ? STDERR_FILENO : STDOUT_FILENO, buf_text(text), text->size);
    buf_free(text);
}

static int relay(int fd, const int64_t *numbers)
{
    struct {
        struct attach_header header;
        char data[STREAM_PIECE];
    } packet;
    const struct attach_header *header = &packet.header;
    struct step_lines lines[] = {{numbers[TASKS], numbers[LABEL]},
                                 {numbers[TASKS], numbers[LABEL]}};
    struct buf text = {0};
    int status = 0;
    for (ssize_t got; (got = read(fd, &packet, sizeof packet)) >= (ssize_t)sizeof *header;) {
        bool is_error = header->kind == MESSAGE_ERROR;
        int64_t only = numbers[is_error ? ERROR_FILTER : OUTPUT_FILTER];
        if (header->after_gap)
            inform("some output was skipped, because it came faster than it was read");
        if (header->kind == MESSAGE_EXIT)
            status = MAX_OF(status, header->status);
        else if (header->task >= 0 && header->task < numbers[TASKS] &&
                 (only == UNSET || only == header->task))
            step_lines_add(&lines[is_error], header->task, packet.data,
                           (size_t)got - sizeof *header, &text);
        print(&text, is_error);
    }
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        step_lines_finish(&lines[i], &text);
        print(&text, i);
    }
    close(fd);
    return status;
}

static int watch_here(int argc, char **argv)
{
    int64_t numbers[NUMBERS];
    for (int i = 0; i < NUMBERS; i++)
        if (argc != NUMBERS || !number_parse(argv[i], &numbers[i]))
            return complain(ON_NODE " is only for sattach's own use");
    int fd = connect_to_usher(numbers[STEP]);
    return fd < 0 ? 0 : relay(fd, numbers);
}

static int print_layout(const struct step *step, const struct strings *hosts)
{
    struct buf list = {0};
    hostlist_format(hosts, &list);
    printf("Job step layout:\n\t%" PRId64 " tasks, %zu nodes (%s)\n\n", step->tasks, hosts->count,
           buf_text(&list));
    VEC_EACH (part, &step->parts) {
        struct ints tasks = {0};
        spans_expand(&part->tasks, &tasks);
        printf("\tNode %td (%s), %zu task(s):", part - step->parts.items, part->node, tasks.count);
        VEC_EACH (task, &tasks)
            printf(" %" PRId64, *task);
        putchar('\n');
        VEC_FREE(&tasks);
    }
    buf_free(&list);
    return 0;
}

static int watch(struct sattach *sattach, const struct reply *found, const struct strings *hosts)
{
    const struct step *step = found->steps.items;
    struct strings words = {0};
    if (MAX_OF(sattach->numbers[OUTPUT_FILTER], sattach->numbers[ERROR_FILTER]) >= step->tasks)
        return complain("the step's tasks are numbered from 0 to %" PRId64, step->tasks - 1);
    sattach->numbers[STEP] = step->id;
    sattach->numbers[TASKS] = step->tasks;
    sattach->numbers[LABEL] = sattach->label;
    strings_add(&words, "sattach");
    strings_add(&words, ON_NODE);
    for (size_t i = 0; i < NUMBERS; i++)
        strings_give(&words, text_format("%" PRId64, sattach->numbers[i]));
    int status = step_helper_run(found->jobs.items, hosts, &words, -1);
    strings_free(&words);
    return status;
}

static int attach(struct sattach *sattach, const struct strings *operands)
{
    struct reply reply;
    struct strings hosts = {0};
    int status = chosen_status(EXIT_ERROR, 1);
    if (operands->count != 1 || !strchr(operands->items[0], '.')) {
        complain("name one step, as JOB.STEP: squeue -s lists them");
        return status;
    }
    if (step_helper_find(operands->items[0], &reply)) {
        step_hosts(reply.steps.items, &hosts);
        status = sattach->layout ? print_layout(reply.steps.items, &hosts)
                                 : watch(sattach, &reply, &hosts);
    } else {
        complain("Could not get job step info: %s", reply.error.text);
    }
    strings_free(&hosts);
    reply_free(&reply);
    return status;
}

int sattach_main(int argc, char **argv)
{
    struct sattach sattach = {{[OUTPUT_FILTER] = UNSET, [ERROR_FILTER] = UNSET}};
    struct strings operands = {0};
    if (text_equal(argv[1], ON_NODE))
        return watch_here(argc - 2, argv + 2);
    step_fill_streams();
    int status = program_start(&sattach_manual, argv, &sattach, &operands);
    if (status == GO_ON)
        status = attach(&sattach, &operands);
    strings_free(&operands);
    return status;
}
