#include "model/pmi.h"

const char *const pmi_kind_words[] = {"none", "auto", "pmix", "pmi1", NULL};

const char pmi_kind_list[] = "MPI plugin types are...\n"
                             "\tauto\n"
                             "\tnone\n"
                             "\tpmi1\n"
                             "\tpmi2\n"
                             "\tpmix\n";

/* Scripts for MPICH say pmi2, and MPICH then speaks PMI-1. */
bool pmi_kind_parse(const char *text, enum pmi_kind *kind, struct error *err)
{
    static const struct {
        const char *word;
        enum pmi_kind kind;
    } names[] = {
        {"none", PMI_NONE},    {"auto", PMI_AUTO},    {"pmi1", PMI_PMI1},    {"pmi2", PMI_PMI1},
        {"pmix", PMI_PMIX},    {"pmix_v2", PMI_PMIX}, {"pmix_v3", PMI_PMIX}, {"pmix_v4", PMI_PMIX},
        {"pmix_v5", PMI_PMIX}, {"openmpi", PMI_PMIX},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(text, names[i].word)) {
            *kind = names[i].kind;
            return true;
        }
    return FAIL(err, ERR_USAGE,
                "Invalid MPI type '%.40s': leave --mpi out, or see --mpi=list for the types", text);
}

static void put(uint64_t number, int size, struct buf *out)
{
    while (size-- > 0)
        buf_add_char(out, (char)(number >> 8 * size));
}

static uint64_t take(const char **bytes, int size)
{
    uint64_t number = 0;
    while (size-- > 0)
        number = number << 8 | (unsigned char)*(*bytes)++;
    return number;
}

void pmi_encode(const struct pmi_message *message, struct buf *out)
{
    put(message->size, 4, out);
    put(message->verb, 4, out);
    put(message->rank, 4, out);
    put(message->number, 4, out);
    put(message->subject, 8, out);
    if (message->size)
        buf_add(out, message->data, message->size);
}

enum pmi_scan pmi_scan(const char *bytes, size_t size, struct pmi_message *message)
{
    if (size < PMI_HEADER)
        return PMI_PARTIAL;
    message->size = take(&bytes, 4);
    message->verb = (enum pmi_verb)take(&bytes, 4);
    message->rank = (uint32_t)take(&bytes, 4);
    message->number = (uint32_t)take(&bytes, 4);
    message->subject = take(&bytes, 8);
    message->data = bytes;
    if (message->size > PMI_DATA_LIMIT)
        return PMI_BAD;
    return size - PMI_HEADER < message->size ? PMI_PARTIAL : PMI_WHOLE;
}
