/* A job's processes, which end when they please. Some ignore TERM, and some outlast KILL. */

#include <signal.h>
#include <sys/wait.h>

#include "folder.h"

enum { LONGEST_STUCK = UNKILLABLE_AFTER + 10 };

static struct script *script_of(const struct folder *folder)
{
    struct truth *job = &folder->host->world->jobs[folder->order.job_id];
    while (job->scripts.count <= (size_t)folder->order.run)
        VEC_ADD(&job->scripts);
    return &job->scripts.items[folder->order.run];
}

static void note_start(struct folder *folder, const struct process *process)
{
    struct world *world = folder->host->world;
    if (process->trade == SCRIPT) {
        world_say(world, "the script of %d.%d starts on %s", (int)folder->order.job_id,
                  (int)folder->order.run, folder->host->name);
        CHECK(world, ONCE, folder->is_marked && !script_of(folder)->has_started);
        script_of(folder)->has_started = true;
        folder->script_began = world->steady;
        world->met[MET_SCRIPT]++;
    } else if (process->trade == USHER) {
        VEC_EACH (step, &folder->steps_run)
            CHECK(world, ONCE, *step != process->step);
        CHECK(world, WITHIN,
              spans_within(&folder->next_step->part.slots, &folder->record.status.slots));
        *VEC_ADD(&folder->steps_run) = process->step;
    }
}

pid_t process_start(struct folder *folder, enum trade trade)
{
    struct world *world = folder->host->world;
    struct process *process = VEC_ADD(&folder->processes);
    *process = (struct process){FIRST_PID + ++world->last_pid, trade};
    process->step = trade == USHER ? folder->next_step->id : 0;
    process->ignores_term = world_pick(world, 4) == 0;
    if (world->has[WITH_HANGS] && world_mishap(world, 6))
        process->stuck_until =
            world->steady + world_pick(world, world_pick(world, 16) ? 15 : LONGEST_STUCK);
    note_start(folder, process);
    return process->pid;
}

struct process *process_find(const struct folder *folder, pid_t pid)
{
    VEC_EACH (process, &folder->processes)
        if (process->pid == pid)
            return process;
    return NULL;
}

void process_signal(struct process *process, int number)
{
    if (number == SIGKILL || (number == SIGTERM && !process->ignores_term && !process->signal))
        process->signal = number;
}

void processes_signal(struct folder *folder, int number)
{
    VEC_EACH (process, &folder->processes)
        process_signal(process, number);
}

bool folder_has_script(const struct folder *folder)
{
    VEC_EACH (process, &folder->processes)
        if (process->trade == SCRIPT && !process->has_ended)
            return true;
    return false;
}

/* Once faults have stopped, one that is lowered gets nowhere either, so that it shows if it is
 * never restored. */
static bool ends_now(struct world *world, const struct folder *folder,
                     const struct process *process)
{
    if (process->has_ended || world->steady < process->stuck_until)
        return false;
    if (process->signal == SIGKILL)
        return true;
    if (folder->restraint >= (world->is_stormy ? METHOD_SUSPEND : METHOD_LOWER))
        return false;
    return process->signal || process->stop || process->trade != SCRIPT || !world->is_stormy ||
           world_pick(world, 3) == 0;
}

static void end(struct world *world, struct folder *folder, struct process *process)
{
    int code = process->trade == SCRIPT ? (int)world_pick(world, 3) : world_mishap(world, 4);
    process->how = process->signal ? W_EXITCODE(0, process->signal) : W_EXITCODE(code, 0);
    process->has_ended = true;
    folder->has_sigchld |= !process->is_orphan;
    if (process->trade == SCRIPT) {
        world_say(world, "the script of %d.%d ends with %#x", (int)folder->order.job_id,
                  (int)folder->order.run, (unsigned)process->how);
        *script_of(folder) = (struct script){true, true, process->how};
        world->jobs[folder->order.job_id].lasted = world->steady - folder->script_began;
    }
    if (process->is_orphan)
        VEC_REMOVE(&folder->processes, (size_t)(process - folder->processes.items));
}

void step_process(struct world *world)
{
    struct folder *folder = folder_pick(world_pick_host(world));
    if (!folder || !folder->processes.count)
        return;
    struct process *process =
        &folder->processes.items[world_pick(world, (int64_t)folder->processes.count)];
    if (ends_now(world, folder, process))
        end(world, folder, process);
}
