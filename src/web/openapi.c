#include "web/openapi.h"

#include <string.h>

#include "base/version.h"
#include "cli/shared/json.h"

static json_t *describe_object(const struct schema *schema);

static json_t *of_type(const char *type, bool may_be_null)
{
    return may_be_null ? json_pack("{s[ss]}", "type", type, "null")
                       : json_pack("{ss}", "type", type);
}

static json_t *array_of(json_t *items)
{
    return json_pack("{ss so}", "type", "array", "items", items);
}

static json_t *one_of(const char *const *words)
{
    json_t *list = json_array();
    for (; *words; words++)
        json_array_append_new(list, json_string(*words));
    return json_pack("{ss so}", "type", "string", "enum", list);
}

static json_t *with_description(json_t *value, const char *description)
{
    if (description)
        json_object_set_new(value, "description", json_string(description));
    return value;
}

static json_t *describe_type(const struct attr *attr)
{
    static const char *const units[] = {
        [ATTR_SIZE] = "Bytes.",
        [ATTR_DURATION] = "Seconds.",
        [ATTR_TIME] = "Seconds since 1970; 0 is never.",
    };
    switch (attr->type) {
    case ATTR_BOOL: return of_type("boolean", false);
    case ATTR_INT:
    case ATTR_SIZE:
    case ATTR_DURATION:
    case ATTR_TIME:
        return with_description(of_type("integer", attr->initial == UNSET), units[attr->type]);
    case ATTR_ENUM: return one_of(attr->words);
    case ATTR_FLAGS: return array_of(one_of(attr->words));
    case ATTR_INTS: return array_of(of_type("integer", false));
    case ATTR_STRINGS: return array_of(of_type("string", false));
    case ATTR_OBJECT: return describe_object(attr->schema);
    case ATTR_OBJECTS: return array_of(describe_object(attr->schema));
    case ATTR_RESOURCES: return with_description(of_type("object", false), "Values, by resource.");
    default: return of_type("string", attr->type == ATTR_TEXT);
    }
}

static json_t *describe_object(const struct schema *schema)
{
    json_t *properties = json_object();
    for (size_t i = 0; schema && i < schema->count; i++)
        json_object_set_new(properties, schema->attrs[i].name, describe_type(&schema->attrs[i]));
    return json_pack("{ss so}", "type", "object", "properties", properties);
}

static json_t *describe_view(const struct view *view)
{
    json_t *value = describe_object(view->schema);
    json_t *properties = json_object_get(value, "properties");
    json_object_del(properties, text_or(view->omitted, ""));
    for (const struct extra *extra = view->extras; extra && extra->name; extra++) {
        json_t *type = extra->schema ? describe_object(extra->schema) : of_type(extra->type, true);
        if (extra->schema && text_equal(extra->type, "array"))
            type = array_of(type);
        json_object_set_new(properties, extra->name, with_description(type, extra->description));
    }
    return value;
}

static json_t *reference(const char *name)
{
    return json_pack("{ss+}", "$ref", "#/components/schemas/", name);
}

static json_t *describe_body(const struct web_route *route)
{
    if (!route->view)
        return of_type(route->media_type ? "string" : "object", false);
    if (!route->answer)
        return with_description(of_type("string", false), "Each `data:` line is an Event.");
    if (!route->list)
        return reference(route->view->name);
    return json_pack("{ss s{so s{ss ss} s{s[sss] ss}}}", "type", "object", "properties",
                     route->list, array_of(reference(route->view->name)), "now", "type", "integer",
                     "description", "The server's time.", "next", "type", "integer", "string",
                     "null", "description", "The `after` of the next page; null on the last.");
}

static json_t *describe_job_name(void)
{
    return with_description(
        json_pack("{s[ss]}", "type", "integer", "string"),
        "A job's id, or its name as commands take it, such as 12_3 for an array's task. A task "
        "that has no id of its own yet gives its array.");
}

static json_t *describe_parameters(const struct web_route *route)
{
    json_t *list = json_array();
    const char *part = strchr(route->path, '{');
    if (part)
        json_array_append_new(
            list,
            json_pack("{ss% ss sb so}", "name", part + 1, strcspn(part + 1, "}"), "in", "path",
                      "required", true, "schema",
                      text_after(part, "{id}") ? describe_job_name() : of_type("string", false)));
    ATTR_EACH (attr, &query_schema)
        if (query_allows(route->parameters, attr))
            json_array_append_new(list, json_pack("{ss ss ss sb so}", "name", attr->name, "in",
                                                  "query", "description", query_describe(attr),
                                                  "explode", false, "schema", describe_type(attr)));
    return list;
}

static json_t *response(const char *description, const char *media_type, json_t *schema)
{
    return json_pack("{ss s{s{so}}}", "description", description, "content",
                     text_or(media_type, "application/json"), "schema", schema);
}

static json_t *describe_route(const struct web_route *route)
{
    json_t *operation = json_pack(
        "{ss ss so s{so so}}", "operationId", route->operation, "summary", route->summary,
        "parameters", describe_parameters(route), "responses", "200",
        response(route->summary, route->media_type, describe_body(route)), "default",
        response("400 for a bad request, 401 for a bad token, 404 for what is absent or hidden, "
                 "503 while the server is away or busy",
                 NULL, reference("Error")));
    if (!route->view)
        json_object_set_new(operation, "security", json_array());
    return json_pack("{so}", "get", operation);
}

bool answer_openapi(struct exchange *exchange, struct error *err)
{
    json_t *paths = json_object();
    json_t *schemas = json_pack("{s{ss s{so}}}", "Error", "type", "object", "properties", "error",
                                with_description(of_type("string", false), "Cause and remedy."));
    for (const struct web_route *route = web_routes; route->path; route++) {
        json_object_set_new(paths, route->path, describe_route(route));
        if (route->view && !json_object_get(schemas, route->view->name))
            json_object_set_new(schemas, route->view->name, describe_view(route->view));
    }
    json_t *info =
        json_pack("{ss ss ss}", "title", "Berth", "version", BERTH_VERSION, "description",
                  "A read-only view of the cluster, as the token's user sees it.");
    json_t *bearer = json_pack("{ss ss ss}", "type", "http", "scheme", "bearer", "description",
                               "From 'berth api-token'.");
    json_append(json_pack("{ss so s[{s[]}] so s{so s{so}}}", "openapi", "3.1.0", "info", info,
                          "security", "token", "paths", paths, "components", "schemas", schemas,
                          "securitySchemes", "token", bearer),
                &exchange->body);
    return true;
}
