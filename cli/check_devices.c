/* Applies the lists of interfaces and of InfiniBand devices to those that this host has. */
#include "cli/check.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <stdlib.h>

struct devices {
    const char *noun;
    struct device {
        const char *name;
        int port;
    } * each;
    size_t count;
};

static void add_device(struct devices *devices, const char *name, int port)
{
    for (size_t i = 0; i < devices->count; i++)
        if (!strcmp(devices->each[i].name, name) && devices->each[i].port == port)
            return;
    devices->each = cli_grow(devices->each, devices->count, sizeof *devices->each);
    devices->each[devices->count++] = (struct device){cli_format("%s", name), port};
}

static const char *value_of(const struct check *check, const char *name)
{
    return check_setting(check, name) ? check_setting(check, name)->value : "";
}

/* False if they cannot be listed. */
static bool find_interfaces(const struct check *check, struct devices *devices)
{
    const char *family = value_of(check, "NCCL_SOCKET_FAMILY");
    bool takes_v4 = strcmp(family, "AF_INET6") != 0, takes_v6 = strcmp(family, "AF_INET") != 0;
    bool must_run = stock_does(&check->stock, STOCK_WANTS_RUNNING_INTERFACES);
    struct ifaddrs *all;
    if (getifaddrs(&all))
        return false;
    for (const struct ifaddrs *at = all; at; at = at->ifa_next) {
        int kind = at->ifa_addr ? at->ifa_addr->sa_family : AF_UNSPEC;
        if (((kind == AF_INET && takes_v4) || (kind == AF_INET6 && takes_v6)) &&
            (!must_run || at->ifa_flags & IFF_RUNNING))
            add_device(devices, at->ifa_name, PLUGREG_ANY_PORT);
    }
    freeifaddrs(all);
    return true;
}

static bool is_active(const char *port)
{
    char state[32] = "";
    FILE *stream = fopen(cli_format("%s/state", port), "re");
    bool is_known = stream && fgets(state, sizeof state, stream);
    if (stream)
        fclose(stream);
    return !is_known || strstr(state, "ACTIVE");
}

/* NCCL takes only active ports. SYSFS_PATH is libibverbs' own way to move /sys. */
static void find_ports(struct devices *devices)
{
    json_t *ports = json_array();
    stock_add_matches(ports, getenv("SYSFS_PATH") ? getenv("SYSFS_PATH") : "/sys",
                      "class/infiniband/*/ports/*", NULL);
    for (size_t i = 0; i < json_array_size(ports); i++) {
        const char *port = json_string_value(json_array_get(ports, i)), *number = basename(port);
        const char *folder =
            cli_format("%.*s", (int)(number - port) - (int)strlen("/ports/"), port);
        if (is_active(port))
            add_device(devices, basename(folder), (int)strtol(number, NULL, 10));
    }
    json_decref(ports);
}

static size_t count_matches(const struct plugreg_filter *filter, const struct devices *devices)
{
    size_t count = 0;
    for (size_t i = 0; i < devices->count; i++)
        count += plugreg_filter_match(filter, devices->each[i].name, devices->each[i].port);
    return count;
}

static const char *list_devices(const struct devices *devices)
{
    const char *text = devices->count ? "this host has" : "this host has none";
    for (const struct device *at = devices->each; at && at < devices->each + devices->count; at++)
        text = cli_format("%s%s %s%s", text, at == devices->each ? "" : ",", at->name,
                          at->port == PLUGREG_ANY_PORT ? "" : cli_format(":%d", at->port));
    return text;
}

/* One file often serves hosts of several kinds, so an idle item is no problem. */
static void note_items(const struct check *check, const struct stock_setting *setting,
                       const struct plugreg_filter *list, const struct devices *devices)
{
    for (const struct plugreg_filter_item *item = list->items; item < list->items + list->count;
         item++) {
        size_t whole = count_matches(&(struct plugreg_filter){1, item, .exact = true}, devices);
        size_t all =
            count_matches(&(struct plugreg_filter){1, item, .exact = list->exact}, devices);
        if (!all && !list->exclude)
            check_note(check, cli_format("%s: %s matches no %s", check_show(check, setting),
                                         item->text, devices->noun));
        else if (whole && all > whole)
            check_note(check, cli_format("%s: %s also matches longer names; for whole names, "
                                         "start the list with %s",
                                         check_show(check, setting), item->text,
                                         list->exclude ? "^=" : "="));
    }
}

static void apply(const struct check *check, const struct stock_setting *setting,
                  const struct devices *devices)
{
    union plugreg_value value;
    /* One that is no list has been reported with the other values. */
    if (plugreg_value_parse(PLUGREG_TYPE_LIST, NULL, setting->value, &value, NULL))
        return;
    const struct plugreg_filter *list = cli_keep((void *)value.list);
    if (count_matches(list, devices))
        note_items(check, setting, list, devices);
    else if (list->count && (devices->count || !list->exclude))
        check_problem(
            check, setting->name,
            cli_format("%s selects no %s; %s. If the job runs elsewhere, pass --ignore %s",
                       check_show(check, setting), devices->noun, list_devices(devices),
                       setting->name));
}

void check_devices(const struct check *check)
{
    struct devices interfaces = {.noun = "interface with an address"};
    struct devices ports = {.noun = "active InfiniBand or RoCE port"};
    /* NCCL passes over a list of one letter. */
    if (strlen(value_of(check, "NCCL_SOCKET_IFNAME")) > 1 && find_interfaces(check, &interfaces))
        apply(check, check_setting(check, "NCCL_SOCKET_IFNAME"), &interfaces);

    find_ports(&ports);
    const char *network = value_of(check, "NCCL_NET");
    bool is_disabled = strtoll(value_of(check, "NCCL_IB_DISABLE"), NULL, 0);
    bool is_built_in = !check->plugins[0] && !plugreg_text_alike(network, "Socket") && !is_disabled;
    bool plugin_reads =
        check->plugins[0] && !is_disabled && stock_file_mentions(check->plugins[0], "NCCL_IB_HCA");
    if (*value_of(check, "NCCL_IB_HCA") && (is_built_in || plugin_reads))
        apply(check, check_setting(check, "NCCL_IB_HCA"), &ports);
    if (!check->plugins[0] && plugreg_text_alike(network, "IB") && (is_disabled || !ports.count))
        check_problem(check, "NCCL_NET",
                      cli_format("%s makes no communicator, since %s",
                                 check_show(check, check_setting(check, "NCCL_NET")),
                                 is_disabled ? "NCCL_IB_DISABLE is set"
                                             : "this host has no active InfiniBand or RoCE port"));
}
