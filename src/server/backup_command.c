/* The command line of a backup or a restore. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "server/backup.h"
#include "server/options.h"

#define LARGEST_ID INT64_C(2000000000)

static bool take_option(int letter, const char *word, struct copy_options *options,
                        struct error *err)
{
    switch (letter) {
    case 's': text_give(&options->store, option_take_secret(optarg)); return true;
    case 'r': options->replace = true; return true;
    case 'p': options->pause = true; return true;
    case 'j': options->json = true; return true;
    case 'n':
        return (number_parse(optarg, &options->next_job_id) && options->next_job_id > 0 &&
                options->next_job_id <= LARGEST_ID) ||
               FAIL(err, ERR_USAGE, "--next-job-id takes a number from 1 to %" PRId64, LARGEST_ID);
    case 1:
        if (options->file || store_is_shared(optarg))
            return FAIL(err, ERR_USAGE, "name one file; a store's address goes after --store");
        options->file = optarg;
        return true;
    default: return option_refuse(letter, word, err);
    }
}

static bool parse(const struct copy_command *command, int argc, char **argv,
                  struct copy_options *options, struct error *err)
{
    for (optind = 1; optind < argc;) {
        const char *word = argv[optind];
        if (!take_option(getopt_long(argc, argv, "-:", command->options, NULL), word, options, err))
            return false;
    }
    return (options->file && *options->file) || FAIL(err, ERR_USAGE, "name the backup's file");
}

int copy_command_main(const struct copy_command *command, int argc, char **argv)
{
    struct copy_options options = {0};
    struct error err;
    if (text_equal(argv[argc - 1], "--help") || text_equal(argv[argc - 1], "-h"))
        return fputs(command->usage, stdout) < 0;
    bool ok = parse(command, argc, argv, &options, &err) && command->run(&options, &err);
    free(options.store);
    if (ok)
        return 0;
    struct buf text = {0};
    buf_add_printable(&text, err.text);
    fprintf(stderr, "berth: %s\n", buf_text(&text));
    buf_free(&text);
    if (err.code != ERR_USAGE)
        return 1;
    fprintf(stderr, "%.*s\n", (int)strcspn(command->usage, "\n"), command->usage);
    return 2;
}

void copy_print_json(const struct store_summary *summary)
{
    printf("{\"taken\": %" PRId64 ", \"epoch\": %" PRId64 ", \"jobs\": %" PRId64
           ", \"finished_jobs\": %" PRId64 ", \"next_job_id\": %" PRId64 "}\n",
           summary->copied, summary->epoch, summary->jobs, summary->finished_jobs,
           summary->last_job_id + 1);
}
