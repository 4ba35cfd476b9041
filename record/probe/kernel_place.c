#include "record/probe/kernel_place.h"

#include "common/objects/loaded_module.h"

#include <inttypes.h>

static size_t count_named(const struct symbol_table *symbols, const char *name, uint64_t *address)
{
	size_t count = 0;

	for (size_t i = 0; i < symbols->count; i++) {
		if (*symbols->symbols[i].name == *name && g_str_equal(symbols->symbols[i].name, name)) {
			*address = symbols->symbols[i].start;
			count++;
		}
	}
	return count;
}

static size_t count_in_running_kernel(struct probe_image *image, const char *name, uint64_t *address)
{
	const struct kallsyms *kallsyms = probe_image_kallsyms(image);
	size_t count = count_named(kallsyms->kernel, name, address);
	GHashTableIter modules;
	void *symbols;

	g_hash_table_iter_init(&modules, kallsyms->modules);
	while (g_hash_table_iter_next(&modules, NULL, &symbols))
		count += count_named(symbols, name, address);
	return count;
}

/* Code in a module is looked up within that module. All else is looked up everywhere. */
static bool is_unique(struct probe_image *image, const struct symbol *symbol, bool is_code)
{
	uint64_t address;

	if (count_named(image->symbols, symbol->name, &address) != 1 || strpbrk(symbol->name, ":+-@%# "))
		return false;
	if (image->kind == IMAGE_MODULE && is_code)
		return true;
	if (image->kind == IMAGE_KERNEL && (!image->is_running || !probe_image_kallsyms(image)->kernel->count))
		return true;
	return count_in_running_kernel(image, symbol->name, &address) == image->is_running;
}

static uint64_t loaded_section_start(const char *module, uint64_t address)
{
	OWNED(loaded_module) loaded = loaded_module_find(module);

	for (size_t i = 0; loaded && i < loaded->sections->len; i++) {
		const struct module_section *section = loaded_module_section_at(loaded, i);

		if (address - section->start < section->size)
			return section->start;
	}
	return address;
}

/* Where the section that holds @address starts. kallsyms does not tell, but its distances hold until the next boot. */
static uint64_t section_start(const struct probe_image *image, uint64_t address)
{
	const struct section *section = probe_image_section(image, address);

	if (!image->file_symbols)
		return image->kind == IMAGE_MODULE ? loaded_section_start(image->name, address) : 0;
	if (!section)
		return address;
	if (image->module)
		return image->module->section_addresses[section - image->module->file->sections];
	return section->header.sh_addr;
}

static const struct symbol *find_unique_above(struct probe_image *image, const struct symbol *own, uint64_t address,
					      bool is_code)
{
	uint64_t lowest = section_start(image, address);

	if (!own || is_unique(image, own, is_code))
		return own;
	for (size_t i = image->symbols->count; i-- && image->symbols->symbols[i].start >= lowest;) {
		const struct symbol *symbol = &image->symbols->symbols[i];

		/* A label at the start of a section may be the end of the one before. */
		if (symbol->start <= address && symbol->type == own->type &&
		    (!is_code || probe_image_is_function(image, symbol)) && is_unique(image, symbol, is_code))
			return symbol;
	}
	return NULL;
}

static bool find_running_address(struct probe_image *image, uint64_t address, bool is_code, uint64_t *running)
{
	const struct section *section = probe_image_section(image, address);
	uint64_t start = section_start(image, address);

	*running = address;
	if (!image->file_symbols || !image->is_running || !section)
		return !image->file_symbols;
	if (image->module) {
		uint64_t loaded = loaded_section_address(image->name, section->name);

		*running = loaded + (address - start);
		return loaded;
	}
	/* A section moves as a whole, so a unique symbol further down will do. */
	for (size_t i = 0; i < image->symbols->count; i++) {
		const struct symbol *symbol = &image->symbols->symbols[i];

		if (symbol->start > address && symbol->start - start < section->header.sh_size &&
		    is_unique(image, symbol, is_code) && count_in_running_kernel(image, symbol->name, running)) {
			*running -= symbol->start - address;
			return true;
		}
	}
	return false;
}

static char *find_place(struct probe_image *image, const struct symbol *own, uint64_t address, bool is_code)
{
	const struct symbol *symbol = find_unique_above(image, own, address, is_code);
	uint64_t running;

	if (symbol && is_code && image->kind == IMAGE_MODULE)
		return g_strdup_printf("%s:%s+%" PRIu64, image->name, symbol->name, address - symbol->start);
	if (symbol)
		return g_strdup_printf("%s+%" PRIu64, symbol->name, address - symbol->start);
	return find_running_address(image, address, is_code, &running) ? g_strdup_printf("%#" PRIx64, running) : NULL;
}

char *kernel_place_of_code(struct probe_image *image, const struct symbol *symbol, uint64_t address, GError **error)
{
	char *place = find_place(image, symbol, address, true);

	if (!place)
		fail(error, "no name in the section of '%s' is unique, so the kernel needs its address, which is %s",
		     symbol ? symbol->name : "the probe",
		     image->is_running ? "hidden from us" : "known only while this build is loaded");
	return place;
}

char *kernel_place_of_data(struct probe_image *image, uint64_t address)
{
	return find_place(image, symbol_table_find(image->symbols, address), address, false);
}
