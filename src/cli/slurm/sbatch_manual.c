#include "cli/slurm/commands.h"
#include "cli/slurm/sbatch_options.h"

static const struct entry input_variables[] = {
    {"SLURM_CLUSTERS, SLURM_HINT", "as SBATCH_CLUSTERS and SBATCH_HINT, if those are not set"},
    {"SLURM_EXIT_ERROR", "the exit status of sbatch's own failures"},
    {"SLURM_UMASK", "the job's umask, in place of the shell's"},
    {"SBATCH_WAIT4SWITCH", "the scheduler knows nothing of the network", HAS_NO_EFFECT},
    {"SLURM_CONF, SLURM_DEBUG_FLAGS", "BERTH_HOME names the cluster", HAS_NO_EFFECT},
    {"SLURM_STEP_KILLED_MSG_NODE_ID", "only the first node tells of a stop", HAS_NO_EFFECT},
    {0},
};

static const struct entry pbs_lines[] = {
    {"-N, -A, -q, -d, -w", "--job-name, --account, --partition and --chdir"},
    {"-o, -e, -j oe", "--output and --error"},
    {"-a, -h, -r, -n", "--begin, --hold, --requeue or --no-requeue, and --exclusive"},
    {"-J, -t", "--array"},
    {"-m, -M", "--mail-type and --mail-user"},
    {"-v, -V", "--export, with ALL"},
    {"-p", "added to the job's priority"},
    {"-W depend, umask", "--dependency, and the job's umask"},
    {"-l select, nodes",
     "a node for each chunk, as large as the largest, with a task for each of mpiprocs or ppn"},
    {"-l procs, ncpus, ngpus", "--ntasks, --mincpus and --gpus-per-node"},
    {"-l mem, pmem", "--mem, which is for each node, and --mem-per-cpu"},
    {"-l walltime, qos, place=excl", "--time, --qos and --exclusive"},
    {"any other option or resource", "sbatch has nothing like it: use qsub", HAS_NO_EFFECT},
    {"#BSUB", "Berth does not read LSF's options", HAS_NO_EFFECT},
    {0},
};

static const struct topic topics[] = {
    {"File names", "These stand for other text in --input, --output and --error.", file_patterns},
    {"#PBS lines",
     "They override #SBATCH lines, unless --ignore-pbs is given. The job is still a Slurm job: it "
     "starts where it was submitted, and has no PBS_* variables.",
     pbs_lines},
    {"Other input variables", NULL, input_variables},
    {"Variables of the job", NULL, job_variables},
    {0},
};

static const char *const differences[] = {
    "--version prints Slurm's release and then Berth's, so that programs and people can both tell "
    "what they have.",
    "Warnings are printed only to a terminal, because workflow programs read standard error "
    "together with the job's id. scontrol show job lists the options that have no effect.",
    "An error has further lines with its cause and remedy, and for a directive its line number. "
    "The line about an unclosed quote does not repeat the text.",
    "A script may have CR LF line ends and a byte-order mark, and retired options such as "
    "--workdir are taken, because real scripts have them and their meaning is plain.",
    "--mem on the command line replaces --mem-per-cpu in the script, and the reverse, as the usual "
    "order of precedence would suggest.",
    "#PBS lines after the first command are not read, because they are often the text of another "
    "job. -j, -r, -d, procs, pmem and place=excl are honoured where Slurm drops or refuses them, "
    "and -p raises the priority as it does in PBS.",
    "A script in the present folder is preferred to one of the same name in the folder of --chdir, "
    "because that is the one that the shell completed.",
    "A dependency on an unknown job is refused. Slurm runs the job at once, so a mistyped id goes "
    "unseen.",
    "No task has its array's id, so that 12 always means the whole array. An array's size is "
    "limited by its count of tasks, and not by its highest index.",
    "Tasks fill the job's first nodes and leave at least one for each of the others, even under a "
    "range of nodes. SLURM_TASKS_PER_NODE adds up to the count of tasks, which in Slurm it may "
    "not.",
    "A job for more nodes than its partition has is accepted and waits, as under Slurm's default "
    "of EnforcePartLimits=NO, because nodes may be added.",
    "TMPDIR is a folder of the job's own, which is removed when it ends.",
    "A waiting job shows the fewest nodes that its options allow, since how many it gets depends "
    "on which are free.",
    "A job that waits out the minutes of after:ID+MINUTES has the reason BeginTime, and an array "
    "under aftercorr has Dependency, since that is what each waits for.",
    "The line about a missing folder is written once. The one about a cancellation or preemption "
    "is written when the script has ended, so that it is the last and no output can overwrite it.",
    "A job or step may have variables that Slurm 22.05 would not give it, such as "
    "SLURM_JOB_START_TIME, since one list serves all three commands and later releases.",
    "--test-only and a refused job use up no id.",
    "Heterogeneous jobs are refused: " NO_HETEROGENEOUS ".",
    NULL,
};

const struct manual sbatch_manual = {
    .usage = "[OPTION...] [SCRIPT [ARGUMENT...]]",
    .about = "Submits a script, or standard input, and prints the job's id. Any option may also "
             "stand on a #SBATCH line before the script's first command.\n"
             "The command line overrides SBATCH_* variables, which override the script. Variables "
             "are not expanded in a directive. A script that is not in the present folder is "
             "sought in the folder of --chdir, and then on the PATH.\n"
             "The script runs on the job's first node, in the present folder and with this shell's "
             "variables. Both streams go to slurm-%j.out, or for an array to slurm-%A_%a.out.",
    .example = "sbatch -N 2 -n 8 --mem=4G -t 1:30:00 job.sh\n"
               "sbatch --array=1-100%10 -o 'run-%A_%a.out' job.sh\n"
               "sbatch --parsable -d afterok:12 --wrap 'make report'",
    .options = &sbatch_options,
    .shared_options = &job_draft_options,
    .variable_prefix = "SBATCH_",
    .common = "array cpus-per-task gpus job-name mem nodes ntasks output partition time wrap",
    .topics = topics,
    .differences = differences,
};
