#include "sched/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/units.h"

struct reader {
    const char *c;
    struct formula_input *input;
    int depth;
    const char *fault; /* where the first mistake is */
    const char *wanted;
};

static const struct function {
    const char *name;
    double (*one)(double);
    double (*two)(double, double);
} functions[] = {
    {"sqrt", sqrt}, {"log", log}, {"min", NULL, fmin}, {"max", NULL, fmax}, {"pow", NULL, pow},
};

static double refuse(struct reader *r, const char *wanted)
{
    if (!r->fault) {
        r->fault = r->c;
        r->wanted = wanted;
    }
    r->c = "";
    return 0;
}

static bool take(struct reader *r, const char *token)
{
    r->c += strspn(r->c, " \t");
    const char *rest = text_after(r->c, token);
    if (rest)
        r->c = rest;
    return rest;
}

static double sum(struct reader *r);

static double closed(struct reader *r, double value)
{
    return take(r, ")") ? value : refuse(r, "a closing bracket");
}

static double call(struct reader *r, const struct function *function)
{
    double value = sum(r);
    if (function->one)
        return closed(r, function->one(value));
    if (!take(r, ","))
        return refuse(r, "a comma and a second value");
    do
        value = function->two(value, sum(r));
    while (take(r, ","));
    return closed(r, value);
}

static bool variable(struct formula_input *input, const char *name, double *value)
{
    static const struct job nobody;
    const struct job *job = input->job ? input->job : &nobody;
    const struct resource_def *def = resource_def_named(&input->cluster->resources, name);
    if (text_equal(name, "queue_priority")) {
        *value = (double)input->queue_priority;
    } else if (text_equal(name, "job_priority")) {
        *value = (double)(job->priority - job->nice);
    } else if (text_equal(name, "fairshare_factor")) {
        *value = (double)input->factors.fair_share_factor / FLOAT_UNIT;
    } else if (text_equal(name, "qos_factor")) {
        *value = (double)input->factors.qos_factor / FLOAT_UNIT;
    } else if (text_equal(name, "account_priority")) {
        *value = (double)input->factors.account;
    } else if (text_equal(name, "eligible_time")) {
        *value = (double)(input->now - job->eligible);
        input->used_time = true;
    } else if (def && resource_type_is_number(def->type)) {
        int64_t unit = def->type == RESOURCE_FLOAT ? FLOAT_UNIT : 1;
        *value = (double)job_amount(job, name) / (double)(def->type == RESOURCE_SIZE ? KIB : unit);
    } else {
        return false;
    }
    return true;
}

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

bool formula_names(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)); at++)
        if ((at == text || !is_in_name(at[-1])) && !is_in_name(at[strlen(name)]))
            return true;
    return false;
}

static double named(struct reader *r)
{
    const char *start = r->c;
    double value = 0;
    while (is_in_name(*r->c))
        r->c++;
    char *name = mem_copy(start, (size_t)(r->c - start));
    const struct function *function = NULL;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (text_equal(functions[i].name, name))
            function = &functions[i];
    bool known = function ? take(r, "(") : variable(r->input, name, &value);
    free(name);
    if (known)
        return function ? call(r, function) : value;
    r->c = start;
    return refuse(r, "a numeric resource, queue_priority, job_priority, eligible_time, "
                     "fairshare_factor, qos_factor or account_priority");
}

static double atom(struct reader *r)
{
    if (take(r, "("))
        return closed(r, sum(r));
    if (isalpha((unsigned char)*r->c))
        return named(r);
    char *end;
    double value = strtod(r->c, &end);
    if (end == r->c)
        return refuse(r, "a number, a name or a bracket");
    r->c = end;
    return value;
}

/* As in Python, ** binds to the right and before a sign. */
static double power(struct reader *r)
{
    double value;
    if (++r->depth > DEEPEST_EXPRESSION)
        return refuse(r, "fewer brackets");
    if (take(r, "-")) {
        value = -power(r);
    } else {
        take(r, "+");
        value = atom(r);
        value = take(r, "**") ? pow(value, power(r)) : value;
    }
    r->depth--;
    return value;
}

static double product(struct reader *r)
{
    for (double value = power(r);;) {
        if (take(r, "*"))
            value *= power(r);
        else if (take(r, "/"))
            value /= power(r);
        else
            return value;
    }
}

static double sum(struct reader *r)
{
    for (double value = product(r);;) {
        if (take(r, "+"))
            value += product(r);
        else if (take(r, "-"))
            value -= product(r);
        else
            return value;
    }
}

bool formula_check(const char *text, const struct cluster *cluster, struct error *err)
{
    struct reader r = {text, &(struct formula_input){cluster}};
    sum(&r);
    if (*r.c)
        refuse(&r, "an operator");
    return !r.fault || FAIL_ABOUT(err, ERR_BAD_VALUE, "job_sort_formula",
                                  "the formula needs %s at character %d, as in 2 * ncpus + "
                                  "eligible_time / 60",
                                  r.wanted, (int)(r.fault - text) + 1);
}

double formula_value(const char *text, struct formula_input *input)
{
    struct reader r = {text, input};
    double value = sum(&r);
    return isfinite(value) && !r.fault ? value : 0;
}
