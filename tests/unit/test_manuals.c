/* What the generated pages rely on: that every command and option says something. */

#include "cli/berth/commands.h"
#include "cli/pbs/commands.h"
#include "cli/slurm/commands.h"
#include "command/lists.h"
#include "unit.h"

static void check_options(const struct command *command, struct buf *faults)
{
    struct manual_options options = {0};
    manual_options_list(command->manual, &options);
    VEC_EACH (option, &options) {
        const struct option_def *def = option->def;
        bool works = option_support(def) == WORKS;
        if (works ? option_described_by(command->manual, def)->help : def->note)
            continue;
        buf_printf(faults, "\n%s: no %s for ", command->name, works ? "help" : "note");
        option_spell(def, faults);
    }
    manual_options_free(&options);
}

static void check_topics(const struct command *command, struct buf *faults)
{
    struct entries entries = {0};
    TOPIC_EACH (topic, command->manual)
        list_topic(topic, &entries);
    VEC_EACH (entry, &entries)
        if (entry->support != WORKS && !entry->text)
            buf_printf(faults, "\n%s: no reason for %s", command->name, entry->term);
    entries_free(&entries);
}

static void check_commands(const struct command *commands, struct buf *faults)
{
    COMMAND_EACH (command, commands) {
        const struct manual *manual = command->manual;
        if (command->run == berth_hand_over)
            continue;
        if (!manual || !manual->about || !manual->example) {
            buf_printf(faults, "\n%s: no manual, description or example", command->name);
            continue;
        }
        check_options(command, faults);
        check_topics(command, faults);
        check_commands(manual->commands, faults);
    }
}

static void every_option_has_help_or_a_reason(void **state)
{
    struct buf faults = {0};
    check_commands(pbs_commands, &faults);
    check_commands(slurm_commands, &faults);
    check_commands(berth_manual.commands, &faults);
    fputs(buf_text(&faults), stderr);
    assert_int_equal(faults.size, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_option_has_help_or_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
