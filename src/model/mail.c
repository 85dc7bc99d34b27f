#include "model/mail.h"

#include <ctype.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/limits.h"

enum { LONGEST_NAME = 64 };

bool mail_address_is_plain(const char *address)
{
    size_t size = strcspn(address, "@");
    for (size_t i = 0; i < size; i++)
        if (!isalnum((unsigned char)address[i]) && !strchr(i ? "_.+=-" : "_", address[i]))
            return false;
    return size > 0 && size <= LONGEST_NAME &&
           (!address[size] || host_name_is_valid(address + size + 1));
}

bool mail_addresses(const char *list, struct strings *plain)
{
    struct strings all = {0};
    bool ok = true;
    strings_split(&all, text_or(list, ""), ", ");
    VEC_EACH (address, &all) {
        bool is_taken = mail_address_is_plain(*address) && plain->count < MOST_MAIL_ADDRESSES;
        if (is_taken && !strings_contain(plain, *address))
            strings_add(plain, *address);
        ok = ok && (is_taken || !**address);
    }
    strings_free(&all);
    return ok;
}

bool mail_list_is_plain(const char *list)
{
    struct strings plain = {0};
    bool ok = mail_addresses(list, &plain);
    strings_free(&plain);
    return ok;
}
