/* The manuals of qsub and qalter. */

#include "cli/pbs/commands.h"
#include "cli/pbs/extra_attributes.h"
#include "cli/pbs/job_options.h"
#include "cli/pbs/resource_list.h"

static const struct entry read_variables[] = {
    {"PBS_DEFAULT, PBS_SERVER",
     "every PBS command that asks the server checks that it names this "
     "cluster's, or the cluster's cluster_name, and is refused otherwise, so that a job of another "
     "cluster is never mistaken for one here"},
    {"BERTH_QSUB_ARGUMENTS", "options that directives and the command line override; a site sets "
                             "it in its login profile in place of default_qsub_arguments"},
    {"PBS_DPREFIX", "what starts a directive, unless -C is given"},
    {"PBS_CONF_FILE, PBS_EXEC, PBS_HOME", "there is no pbs.conf: BERTH_HOME chooses the cluster",
     HAS_NO_EFFECT},
    {0},
};

static const struct entry job_variables[] = {
    {"PBS_JOBID, PBS_JOBNAME, PBS_QUEUE, PBS_ACCOUNT", "the job's id, name, queue and account"},
    {"PBS_ARRAY_ID, PBS_ARRAY_INDEX, PBS_ARRAYID", "a task's array, and its index under two names"},
    {"PBS_NODEFILE", "a file with a node's name for each MPI process"},
    {"PBS_GPUFILE", "a file with NODE-gpuN for each GPU, if it has any"},
    {"PBS_NP, PBS_NUM_NODES, PBS_NUM_PPN",
     "its processes, its nodes, and the processes of its first chunk"},
    {"NCPUS, OMP_NUM_THREADS", "the first chunk's ompthreads, or else its ncpus"},
    {"PBS_WALLTIME", "in seconds, as it was at the start"},
    {"PBS_JOBDIR, TMPDIR", "where it starts; a folder that is removed when it ends"},
    {"PBS_ENVIRONMENT", "PBS_BATCH or PBS_INTERACTIVE"},
    {"PBS_NODENUM, PBS_VNODENUM, PBS_TASKNUM",
     "which node, line of the node file and task this is"},
    {"PBS_SERVER, PBS_O_SERVER, PBS_VERSION, PBS_JOBCOOKIE",
     "the server, its version of PBS, and a token of this run"},
    {"PBS_O_WORKDIR, PBS_O_HOST, PBS_O_QUEUE, PBS_O_INITDIR",
     "where it was submitted from and to, and the folder of -d"},
    {"PBS_O_HOME, PBS_O_LANG, PBS_O_LOGNAME, PBS_O_MAIL, PBS_O_PATH, PBS_O_SHELL, PBS_O_SYSTEM, "
     "PBS_O_TZ",
     "qsub's own values"},
    {"PBS_MOMPORT", "it is not set, since a node opens no port", HAS_NO_EFFECT},
    {0},
};

const struct manual qsub_manual = {
    .usage = "[OPTION...] [script | -- command [arg1 ...]]",
    .about = "Submits a script, standard input or a command, and prints the job's id.\n"
             "Lines that start with #PBS, before the script's first command, hold options too. The "
             "command line wins over them.\n"
             "An option with no effect is listed as no_effect by qstat -f. qsub warns of it only "
             "on a terminal, "
             "because programs read its standard error with the id.\n"
             "In every PBS command, an error's first line and exit status are OpenPBS's, and "
             "further lines give the cause and the remedy.",
    .example = "qsub -l select=2:ncpus=4:mem=8gb,walltime=01:00:00 job.sh\n"
               "qsub -J 1-100%10 -j oe -o logs/ sweep.sh\n"
               "qsub -W depend=afterok:12 -- /bin/tar czf results.tgz results",
    .options = &qsub_options,
    .common = "N l o e j q J I v V W m M h A",
    .topics =
        (const struct topic[]){
            {"Resources (-l)",
             "The site's own are asked for by name too; qmgr -c 'list resource' shows them. "
             "One with flag h belongs in a chunk, or without select is shared among the chunks. "
             "NAME@=FILE reads a large value from a file.",
             .list = resource_list_describe},
            {"Attributes (-W)", .list = extra_attributes_describe},
            {"Variables that it reads", .rows = read_variables},
            {"Variables that a job gets", .rows = job_variables},
            {0}},
    .differences =
        (const char *const[]){
            "Torque's options and resources are taken beside OpenPBS's, so that scripts for either "
            "run.",
            "A script may have CR LF, a byte-order mark or a comment after a directive, a size may "
            "have a fraction, "
            "and a walltime may have days, because people and Nextflow write them so.",
            "$PBS_JOBID, $PBS_JOBNAME, $PBS_ARRAYID, $PBS_O_WORKDIR, $USER and $HOME expand in -o "
            "and -e, because Torque scripts rely on it.",
            "Output is written in place, so that it can be followed and no copy can fail. A job "
            "whose output cannot be opened does not run.",
            "A folder in -o or -e shows in qstat -f with the file's name added, since that is the "
            "file to follow.",
            "A job that is run again adds to its output, so that nothing of the first run is lost.",
            "A job has the submitter's umask, not 077, so that its files match those made by hand.",
            "Root may submit, since a private cluster has one user.",
            "A dependency on an unknown id is refused, and so is a cycle, where OpenPBS accepts "
            "the job and then deletes it.",
            "An array may have a million tasks unless max_array_size is lowered, since waiting "
            "tasks cost nothing. "
            "Each task that starts uses up a job number.",
            "An error about a job always names it, since a command may be given many.",
            "An unknown attribute of -W is named in the error, where OpenPBS gives only a number.",
            "--version also names Berth, and has the word PBSPro, without which Toil never asks "
            "about finished jobs.",
            NULL},
};

const struct manual qalter_manual = {
    .usage = "[OPTION...] job_identifier...",
    .about = "Changes jobs, by the options of qsub.\n"
             "A running job takes a new name, priority, mail setting, -r or walltime; only an "
             "operator may give it more time. "
             "-W depend= with no value drops a job's dependencies.",
    .example = "qalter -l walltime=02:00:00 12\nqalter -t %4 '13[]'",
    .options = &qalter_options,
    .common = "N l o e j a p h W m M A t",
    .differences =
        (const char *const[]){"-o and -e are refused while the job runs, since it writes its files "
                              "in place. Renaming one with mv does the same.",
                              "What a job's processes start with is fixed at submission: -R, -S, "
                              "umask, sandbox, group_list, cput and the limits on each process.",
                              "One waiting task of an array can be changed alone, as in Torque.",
                              NULL},
};
