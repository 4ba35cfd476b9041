#include "record/modules/module_watch.h"

#include "common/machine/modules.h"
#include "format/descriptor.h"
#include "record/target/clock.h"

#include <linux/netlink.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

/* Rounds can follow each other much faster than it is worth reading the list. */
#define SCAN_INTERVAL_NS 20000000

struct known_module {
	struct loaded_module *module;
	uint64_t size;
	bool starting; /* its init sections are mapped */
	bool removed;  /* the kernel said so; one of the same name and address is another module */
};

struct module_watch {
	const struct header *header;
	struct stamp stamp;
	clockid_t clock;
	int uevent_fd, stop_fd;
	GThread *listener;

	GMutex lock;
	GHashTable *known; /* name -> struct known_module */
	GByteArray *records;
	uint64_t scanned_ns;   /* when the last scan began */
	uint64_t collected_ns; /* when the last collection did */
};

static void known_module_destroy(void *pointer)
{
	struct known_module *known = pointer;

	loaded_module_destroy(known->module);
	g_free(known);
}

static const struct stamp *stamp_at(struct module_watch *watch, uint64_t time)
{
	watch->stamp.time = time;
	return &watch->stamp;
}

static bool modules_overlap(const struct loaded_module *a, const struct loaded_module *b)
{
	for (size_t i = 0; i < a->sections->len; i++) {
		for (size_t j = 0; j < b->sections->len; j++) {
			const struct module_section *left = loaded_module_section_at(a, i);
			const struct module_section *right = loaded_module_section_at(b, j);

			if (left->start < right->start + right->size && right->start < left->start + left->size)
				return true;
		}
	}
	return false;
}

static void drop_init_sections(struct loaded_module *module)
{
	for (size_t i = module->sections->len; i--;)
		if (module_section_is_init(loaded_module_section_at(module, i)->name))
			g_array_remove_index(module->sections, i);
}

static const struct module_listing *find_listing(const GArray *listings, const struct known_module *known)
{
	for (size_t i = 0; i < listings->len && !known->removed; i++) {
		const struct module_listing *listing = &g_array_index(listings, struct module_listing, i);

		if (listing->base == known->module->base && g_str_equal(listing->name, known->module->name))
			return listing;
	}
	return NULL;
}

static GPtrArray *read_arrivals(const struct module_watch *watch, const GArray *listings)
{
	GPtrArray *arrivals = g_ptr_array_new();

	for (size_t i = 0; i < listings->len; i++) {
		const struct module_listing *listing = &g_array_index(listings, struct module_listing, i);
		const struct known_module *known = g_hash_table_lookup(watch->known, listing->name);

		if (!listing->base || (known && !known->removed && known->module->base == listing->base))
			continue;

		struct known_module *arrival = g_new0(struct known_module, 1);

		arrival->module = loaded_module_read(listing, listings);
		arrival->size = listing->size;
		arrival->starting = listing->starting || watch->scanned_ns;
		/* A module is listed a moment before its folder in sysfs is filled, which ends with its notes. */
		if (listing->starting && !arrival->module->build_id.size)
			known_module_destroy(arrival);
		else
			g_ptr_array_add(arrivals, arrival);
	}
	return arrivals;
}

/* Whether another of @arrivals lies where @known does. Nobody knows when the one gave way to the other. */
static bool is_contested(const struct known_module *known, const GPtrArray *arrivals)
{
	for (size_t i = 0; i < arrivals->len; i++) {
		const struct known_module *arrival = arrivals->pdata[i];

		if (arrival != known && modules_overlap(known->module, arrival->module))
			return true;
	}
	return false;
}

/* End the mappings that are gone. Returns whether an arrival took the place of one; the time between then has neither.
 */
static bool record_departures(struct module_watch *watch, const GArray *listings, const GPtrArray *arrivals,
			      uint64_t before, uint64_t now)
{
	GHashTableIter modules;
	struct known_module *known;
	bool any_contested = false;

	g_hash_table_iter_init(&modules, watch->known);
	while (g_hash_table_iter_next(&modules, NULL, (void **)&known)) {
		const struct module_listing *listing = find_listing(listings, known);

		if (listing && (listing->starting || !known->starting))
			continue;

		bool contested = is_contested(known, arrivals);
		const struct stamp *stamp = stamp_at(watch, contested ? before : now);

		any_contested |= contested;
		module_encode_removal(watch->records, known->module, true, stamp);
		drop_init_sections(known->module);
		known->starting = false;
		if (!listing) {
			module_encode_removal(watch->records, known->module, false, stamp);
			g_hash_table_iter_remove(&modules);
		}
	}
	return any_contested;
}

static void record_arrivals(struct module_watch *watch, const GPtrArray *arrivals, uint64_t time)
{
	for (size_t i = 0; i < arrivals->len; i++) {
		struct known_module *arrival = arrivals->pdata[i];

		arrival->starting = arrival->starting && !is_contested(arrival, arrivals);
	}
	for (size_t i = 0; i < arrivals->len; i++) {
		struct known_module *arrival = arrivals->pdata[i];

		if (!arrival->starting)
			drop_init_sections(arrival->module);
		module_encode(watch->records, watch->header, arrival->module, arrival->size, stamp_at(watch, time));
		g_hash_table_replace(watch->known, arrival->module->name, arrival);
	}
}

static bool scan(struct module_watch *watch)
{
	uint64_t now = clock_now_ns(watch->clock), before = MAX(watch->scanned_ns, watch->collected_ns);
	g_autoptr(GArray) listings = module_listings_read();

	if (!listings)
		return false;

	g_autoptr(GPtrArray) arrivals = read_arrivals(watch, listings);
	bool contested = record_departures(watch, listings, arrivals, before, now);

	record_arrivals(watch, arrivals, contested ? now : before);
	watch->scanned_ns = now;
	return true;
}

/* An announcement starts with "add@/module/NAME" or "remove@/module/NAME". */
static void take_announcement(struct module_watch *watch, const char *text)
{
	const char *path = strstr(text, "@/module/");

	if (!path)
		return;

	g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&watch->lock);
	struct known_module *known = g_hash_table_lookup(watch->known, path + strlen("@/module/"));

	if (known && g_str_has_prefix(text, "remove@")) {
		struct build_id present = build_id_of_loaded_module(known->module->name);

		known->removed = present.size && !build_id_equal(&present, &known->module->build_id);
	}
	scan(watch);
}

static void *listen_for_changes(void *context)
{
	struct module_watch *watch = context;
	struct pollfd waited[] = { { watch->stop_fd, POLLIN }, { watch->uevent_fd, POLLIN } };

	while (TEMP_FAILURE_RETRY(poll(waited, G_N_ELEMENTS(waited), -1)) > 0 && !waited[0].revents) {
		char text[256] = "";

		if (recv(watch->uevent_fd, text, sizeof(text) - 1, MSG_DONTWAIT) > 0)
			take_announcement(watch, text);
	}
	return NULL;
}

/* Without announcements, as in some containers, changes are still found in the next round. */
static void start_listening(struct module_watch *watch)
{
	struct sockaddr_nl kernel_group = { .nl_family = AF_NETLINK, .nl_groups = 1 };

	watch->stop_fd = eventfd(0, EFD_CLOEXEC);
	watch->uevent_fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);
	if (watch->stop_fd >= 0 && !bind(watch->uevent_fd, (struct sockaddr *)&kernel_group, sizeof(kernel_group)))
		watch->listener = g_thread_new("rec-modules", listen_for_changes, watch);
}

struct module_watch *module_watch_create(const struct header *header, const struct stamp *stamp, clockid_t clock)
{
	OWNED(module_watch) watch = g_new(struct module_watch, 1);

	*watch = (struct module_watch){
		.header = header,
		.stamp = *stamp,
		.clock = clock,
		.uevent_fd = -1,
		.stop_fd = -1,
		.known = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, known_module_destroy),
		.records = g_byte_array_new(),
	};
	g_mutex_init(&watch->lock);
	if (!scan(watch))
		return NULL;
	start_listening(watch);
	return g_steal_pointer(&watch);
}

void module_watch_destroy(struct module_watch *watch)
{
	if (!watch)
		return;
	if (watch->listener) {
		eventfd_write(watch->stop_fd, 1);
		g_thread_join(watch->listener);
	}
	clear_fd(&watch->uevent_fd);
	clear_fd(&watch->stop_fd);
	g_mutex_clear(&watch->lock);
	g_hash_table_unref(watch->known);
	g_byte_array_unref(watch->records);
	g_free(watch);
}

GBytes *module_watch_collect(struct module_watch *watch)
{
	if (!watch)
		return NULL;

	g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&watch->lock);
	uint64_t now = clock_now_ns(watch->clock);
	size_t size;

	if (now - watch->scanned_ns >= SCAN_INTERVAL_NS)
		scan(watch);
	watch->collected_ns = now;
	if (!watch->records->len)
		return NULL;

	void *records = g_byte_array_steal(watch->records, &size);

	return g_bytes_new_take(records, size);
}
