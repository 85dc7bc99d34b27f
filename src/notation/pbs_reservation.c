#include "notation/pbs_reservation.h"

#include <inttypes.h>

const struct pbs_reservation_state *pbs_reservation_state(const struct reservation *reservation)
{
    static const struct pbs_reservation_state degraded = {"DG", "RESV_DEGRADED", 10, 12};
    static const struct pbs_reservation_state states[] = {
        [RESERVATION_WAITING] = {"CO", "RESV_CONFIRMED", 2, 2},
        [RESERVATION_OPEN] = {"RN", "RESV_RUNNING", 5, 5},
        [RESERVATION_CLOSING] = {"BD", "RESV_BEING_DELETED", 7, 7},
    };
    bool is_degraded = reservation->trouble && reservation->state != RESERVATION_CLOSING;
    return is_degraded ? &degraded : &states[reservation->state];
}

/* A job that borrows all that it has. */
static struct job as_job(const struct reservation *reservation)
{
    return (struct job){.dialect = reservation->maintenance ? DIALECT_SLURM : reservation->dialect,
                        .demand = reservation->demand,
                        .walltime = reservation->duration,
                        .spellings = reservation->spellings};
}

static void set_number(struct resources *list, const char *name, int64_t number)
{
    resources_put(list, (struct resource){text_copy(name), number, text_format("%" PRId64, number),
                                          RESOURCE_LONG});
}

void pbs_reservation_resources(const struct reservation *reservation,
                               const struct resource_defs *defs, struct resources *list)
{
    struct job job = as_job(reservation);
    struct buf select = {0};
    pbs_resource_list(&job, defs, list);
    if (reservation->dialect == DIALECT_SLURM || reservation->maintenance)
        set_number(list, "ncpus", reservation_cpus(reservation));
    if (!reservation->maintenance)
        return;
    VEC_EACH (part, &reservation->parts) {
        buf_separate(&select, "+");
        buf_printf(&select, "host=%s:ncpus=%" PRId64, part->node, part->cpus);
    }
    resources_ask(list, "select", buf_text(&select));
    resources_ask(list, "place", "exclhost");
    buf_free(&select);
}

void pbs_reservation_nodes(const struct reservation *reservation, struct buf *out)
{
    struct job job = as_job(reservation);
    struct parts parts = {0};
    VEC_EACH (held, &reservation->parts) {
        if (held->lost)
            continue;
        struct part *part = VEC_ADD(&parts);
        *part =
            (struct part){held->node, held->chunks, .mem = held->mem, .resources = held->resources};
        *VEC_ADD(&part->slots) = (struct span){0, held->cpus - 1, 1};
    }
    pbs_exec_vnode(&job, &parts, out);
    VEC_EACH (part, &parts)
        VEC_FREE(&part->slots);
    VEC_FREE(&parts);
}
