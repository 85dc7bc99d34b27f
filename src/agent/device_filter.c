#include "agent/device_filter.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/types.h>
#include <unistd.h>

/* The highest device number, which no driver has. */
#define NO_DEVICE makedev(4095, 1048575)

struct program {
    VEC_FIELDS(struct bpf_insn);
};

enum { RESULT = BPF_REG_0, CONTEXT = BPF_REG_1, KIND = BPF_REG_2, MAJOR, MINOR };

static void load_field(struct program *program, unsigned into, size_t offset)
{
    *VEC_ADD(program) =
        (struct bpf_insn){BPF_LDX | BPF_MEM | BPF_W, into & 0xf, CONTEXT, (int16_t)offset};
}

static void skip_unless(struct program *program, unsigned from, unsigned value, int16_t count)
{
    *VEC_ADD(program) = (struct bpf_insn){BPF_JMP | BPF_JNE, from & 0xf, 0, count, (int32_t)value};
}

static void answer(struct program *program, bool allowed)
{
    *VEC_ADD(program) = (struct bpf_insn){BPF_ALU64 | BPF_MOV, RESULT, .imm = allowed};
    *VEC_ADD(program) = (struct bpf_insn){BPF_JMP | BPF_EXIT};
}

/* The low half of access_type is the kind of device. Each test skips the rest of its device's. */
static void compile(const struct ints *devices, struct program *program)
{
    load_field(program, KIND, offsetof(struct bpf_cgroup_dev_ctx, access_type));
    load_field(program, MAJOR, offsetof(struct bpf_cgroup_dev_ctx, major));
    load_field(program, MINOR, offsetof(struct bpf_cgroup_dev_ctx, minor));
    *VEC_ADD(program) = (struct bpf_insn){BPF_ALU | BPF_AND, KIND, .imm = 0xffff};
    VEC_EACH (device, devices) {
        skip_unless(program, KIND, BPF_DEVCG_DEV_CHAR, 4);
        skip_unless(program, MAJOR, major((dev_t)*device), 3);
        skip_unless(program, MINOR, minor((dev_t)*device), 2);
        answer(program, false);
    }
    answer(program, true);
}

/* Returns a descriptor, or -1. */
static int load(const struct ints *devices, struct error *err)
{
    struct program program = {0};
    union bpf_attr request;
    compile(devices, &program);
    memset(&request, 0, sizeof request);
    request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    request.insn_cnt = (uint32_t)program.count;
    request.insns = (uintptr_t)program.items;
    request.license = (uintptr_t) "";
    int fd = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
    if (fd < 0)
        error_set_errno(err, "cannot load a BPF device program, which needs root");
    VEC_FREE(&program);
    return fd;
}

/* With ALLOW_MULTI it runs beside those of the cgroups above, and none beneath can replace it. The
 * cgroup keeps the program until it is removed. */
static bool attach(const char *path, const struct ints *devices, struct error *err)
{
    int program = load(devices, err);
    if (program < 0)
        return false;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.target_fd = (uint32_t)folder;
    request.attach_bpf_fd = (uint32_t)program;
    request.attach_type = BPF_CGROUP_DEVICE;
    request.attach_flags = BPF_F_ALLOW_MULTI;
    bool ok = (folder >= 0 && syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request) == 0) ||
              FAIL_ERRNO(err, "cannot attach a BPF device program to %s", path);
    if (folder >= 0)
        close(folder);
    close(program);
    return ok;
}

bool device_filter_deny(const struct cgroup *cgroup, const struct ints *devices, struct error *err)
{
    if (cgroup->unified)
        return attach(cgroup->path, devices, err);
    VEC_EACH (device, devices) {
        char rule[40];
        snprintf(rule, sizeof rule, "c %u:%u rwm", major((dev_t)*device), minor((dev_t)*device));
        if (!cgroup_write(cgroup->path, "devices.deny", rule, err))
            return false;
    }
    return true;
}

/* Where v1 lists what is allowed, a denial only takes away an entry that is the same, and succeeds
 * if there is none. So it cannot cut one GPU out of all NVIDIA's (195), DRM's (226) or any. */
static bool check_wildcards(const char *path, struct error *err)
{
    static const char *const wide[] = {"c *:* ", "c 195:* ", "c 226:* "};
    char *list = cgroup_read(path, "devices.list");
    struct strings entries = {0};
    bool ok = true;
    strings_split(&entries, list, "\n");
    VEC_EACH (entry, &entries)
        for (size_t i = 0; ok && i < COUNT_OF(wide); i++)
            ok = !text_after(*entry, wide[i]) || !strpbrk(*entry, "rw") ||
                 FAIL(err, ERR_UNSUPPORTED,
                      "the agent's cgroup allows devices by \"%s\"; allow each GPU by its number",
                      *entry);
    strings_free(&entries);
    free(list);
    return ok;
}

/* A program that was attached here would stay, and pile up as agents restart. */
bool device_filter_works(const struct cgroup *cgroup, struct error *err)
{
    const struct ints unused = {(int64_t[]){(int64_t)NO_DEVICE}, 1};
    if (!cgroup->unified)
        return check_wildcards(cgroup->path, err) && device_filter_deny(cgroup, &unused, err);
    int program = load(&unused, err);
    return program >= 0 && close(program) == 0;
}
