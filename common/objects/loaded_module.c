#include "common/objects/loaded_module.h"

#include "common/objects/identity.h"
#include "format/descriptor.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>

struct loaded_module *loaded_module_create(const char *name, uint64_t base)
{
	struct loaded_module *module = g_new0(struct loaded_module, 1);

	module->name = g_strdup(name);
	module->base = base;
	module->sections = g_array_new(false, false, sizeof(struct module_section));
	module->section_names = g_string_chunk_new(256);
	return module;
}

void loaded_module_destroy(struct loaded_module *module)
{
	if (!module)
		return;
	g_free(module->name);
	g_array_unref(module->sections);
	g_string_chunk_free(module->section_names);
	g_free(module);
}

void loaded_module_add_section(struct loaded_module *module, struct module_section section)
{
	section.name = g_string_chunk_insert(module->section_names, section.name);
	g_array_append_val(module->sections, section);
}

const struct module_section *loaded_module_section(const struct loaded_module *module, const char *name)
{
	for (size_t i = 0; i < module->sections->len; i++)
		if (g_str_equal(loaded_module_section_at(module, i)->name, name))
			return loaded_module_section_at(module, i);
	return NULL;
}

bool module_section_is_init(const char *name)
{
	return g_str_has_prefix(name, ".init");
}

char *module_name_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path + (*path == '[');
	const char *extension = g_strrstr(name, ".ko");

	return g_strdelimit(g_strndup(name, extension ? (size_t)(extension - name) : strcspn(name, "]")), "-", '_');
}

GArray *module_listings_read(void)
{
	g_autofree char *text = NULL;
	char *rest, *line;

	if (!g_file_get_contents("/proc/modules", &text, NULL, NULL))
		return NULL;

	GArray *listings = g_array_new(false, false, sizeof(struct module_listing));

	for (rest = text; (line = strsep(&rest, "\n"));) {
		g_auto(GStrv) fields = g_strsplit(line, " ", 0); /* name, size, uses, users, state, address */
		struct module_listing listing = { 0 };

		if (g_strv_length(fields) < 6)
			continue;
		g_strlcpy(listing.name, fields[0], sizeof(listing.name));
		listing.size = strtoull(fields[1], NULL, 10);
		listing.starting = g_str_equal(fields[4], "Loading");
		listing.base = strtoull(fields[5], NULL, 16);
		g_array_append_val(listings, listing);
	}
	return listings;
}

struct build_id build_id_of_loaded_module(const char *name)
{
	g_autofree char *path = g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", name);

	return build_id_of_notes_file(path);
}

static int compare_starts(const void *a, const void *b)
{
	const struct module_section *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

uint64_t loaded_section_address(const char *module, const char *section)
{
	g_autofree char *path = g_strdup_printf("/sys/module/%s/sections/%s", module, section);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[32] = "";

	return fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 ? strtoull(text, NULL, 16) : 0;
}

static void read_all_sections(struct loaded_module *module)
{
	g_autofree char *path = g_strdup_printf("/sys/module/%s/sections", module->name);
	DIR *folder = opendir(path);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		uint64_t start = loaded_section_address(module->name, entry->d_name);

		if (start)
			loaded_module_add_section(module, (struct module_section){ entry->d_name, start, 0 });
	}
	closedir(folder);
	g_array_sort(module->sections, compare_starts);
}

static bool is_named_as_data(const char *name)
{
	static const char *const prefixes[] = {
		".note",   ".rodata",	    ".data",	  ".bss",	  ".symtab",
		".strtab", ".gnu.linkonce", ".init.data", ".init.rodata", ".exit.data",
		".orc_",   "__mcount_loc",  "__ksymtab",  "__jump_table", "__bug_table"
	};

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(name, prefixes[i]))
			return true;
	return false;
}

/*
 * sysfs does not say which sections are code, and code may have any name. But the loader starts a page wherever the
 * permissions change, so the sections from one page start to the next are all code or all data.
 */
static bool run_is_code(const struct loaded_module *all, size_t first, size_t end)
{
	bool has_data = false;

	for (size_t i = first; i < end; i++) {
		const struct module_section *section = loaded_module_section_at(all, i);

		if (is_named_as_data(section->name))
			has_data = true;
		else if (section->start == all->base || strstr(section->name, ".text"))
			return true;
	}
	return !has_data;
}

static uint64_t section_end(const struct loaded_module *all, size_t index, const struct module_listing *listing,
			    const GArray *listings)
{
	uint64_t start = loaded_module_section_at(all, index)->start;
	uint64_t end = start + MIN(listing->size, UINT64_MAX - start);

	if (start - listing->base < listing->size)
		end = listing->base + listing->size;
	if (index + 1 < all->sections->len)
		end = MIN(end, loaded_module_section_at(all, index + 1)->start);
	for (size_t i = 0; i < listings->len; i++) {
		uint64_t other = g_array_index(listings, struct module_listing, i).base;

		if (other > start)
			end = MIN(end, other);
	}
	return end;
}

struct loaded_module *loaded_module_read(const struct module_listing *listing, const GArray *listings)
{
	OWNED(loaded_module) all = loaded_module_create(listing->name, listing->base);
	struct loaded_module *module = loaded_module_create(listing->name, listing->base);
	uint64_t page_size = getpagesize();

	module->build_id = build_id_of_loaded_module(listing->name);
	read_all_sections(all);
	for (size_t first = 0, end; first < all->sections->len; first = end) {
		end = first + 1;
		while (end < all->sections->len && loaded_module_section_at(all, end)->start % page_size)
			end++;
		if (!run_is_code(all, first, end))
			continue;
		for (size_t i = first; i < end; i++) {
			struct module_section section = *loaded_module_section_at(all, i);

			section.size = section_end(all, i, listing, listings) - section.start;
			if (section.size && !is_named_as_data(section.name))
				loaded_module_add_section(module, section);
		}
	}
	return module;
}

struct loaded_module *loaded_module_find(const char *name)
{
	g_autoptr(GArray) listings = module_listings_read();

	for (size_t i = 0; listings && i < listings->len; i++) {
		const struct module_listing *listing = &g_array_index(listings, struct module_listing, i);

		if (g_str_equal(listing->name, name))
			return loaded_module_read(listing, listings);
	}
	return NULL;
}
