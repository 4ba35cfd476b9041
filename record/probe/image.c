#include "record/probe/image.h"

#include "common/cli/suggest.h"
#include "common/objects/identity.h"
#include "common/objects/loaded_module.h"
#include "common/objects/safe_open.h"
#include "common/symbols/elf_symbols.h"
#include "common/symbols/go_table.h"

#include <stdlib.h>
#include <sys/utsname.h>

#if defined(__aarch64__)
#define OWN_MACHINE EM_AARCH64
#elif defined(__i386__)
#define OWN_MACHINE EM_386
#elif defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#else
#define OWN_MACHINE EM_NONE
#endif

static struct binary *load_binary(const char *path, GError **error)
{
	g_autoptr(GBytes) bytes = safe_load(NO_ROOT, path);
	struct binary *binary = bytes ? binary_create(path, bytes) : NULL;

	if (!bytes && errno != ENOTSUP)
		fail_errno(error, "cannot open '%s'", path);
	else if (!binary)
		fail(error, "'%s' is not an ELF file", path);
	return binary;
}

/* Find the files of @wanted. The user's own choice, if there is one, is @given. */
static void find_files(struct probe_image *image, struct object wanted, const struct binary *given)
{
	struct utsname system;

	uname(&system);
	if (wanted.kind != OBJECT_FILE)
		wanted.release = system.release;
	if (given)
		wanted.build_id = given->build_id;
	image->object = object_table_intern(image->objects, &wanted);
	if (given)
		finder_offer_image(image->finder, image->object, given->bytes);
	image->binary = finder_binary(image->finder, image->object);
	image->debug = finder_debug_file(image->finder, image->object);

	const struct binary *either = image->binary ? image->binary : image->debug;

	image->machine = either ? either->machine : OWN_MACHINE;
	image->is_64_bit = either ? either->is_64_bit : sizeof(void *) == 8;
}

/* Stripping leaves a Go program its runtime's table. */
static void add_go_functions(struct symbol_table *symbols, const struct binary *binary)
{
	const struct section *text = binary_section(binary, ".text");
	struct go_table table;

	if (!text || !go_table_init(&table, binary) || symbol_table_find_name(symbols, "runtime.main"))
		return;
	for (uint64_t offset = 0; offset < text->stored.size; offset++) {
		uint64_t address = text->header.sh_addr + offset;
		struct go_function function;

		if (!go_table_find(&table, address, &function) || function.end <= address)
			continue;
		symbol_table_add(symbols, (struct symbol){ .start = function.entry,
							   .name = function.name,
							   .size = function.end - function.entry,
							   .type = STT_FUNC });
		offset += function.end - address - 1;
	}
	symbol_table_finish(symbols);
}

static bool open_program(struct probe_image *image, const char *program, GError **error)
{
	bool is_command = !strchr(program, '/') && !g_file_test(program, G_FILE_TEST_EXISTS);
	g_autofree char *command = is_command ? g_find_program_in_path(program) : NULL;

	image->kind = IMAGE_PROGRAM;
	image->name = realpath(command ? command : program, NULL);
	if (!image->name)
		return fail_errno(error, "cannot open '%s'", program);

	OWNED(binary) given = load_binary(image->name, error);

	if (!given)
		return false;
	find_files(image, (struct object){ .kind = OBJECT_FILE, .path = image->name }, given);
	if (given->type == ET_REL || !image->binary)
		return fail(error, "'%s' is no program or library; for a kernel module, use -m", program);
	image->symbols = image->file_symbols = elf_symbols_load(image->binary, image->debug, NULL);
	add_go_functions(image->file_symbols, image->binary);
	return true;
}

static bool fail_hidden(GError **error)
{
	return fail(error, "the kernel hides its symbols' addresses: run as root, with kernel.kptr_restrict below 2");
}

static bool open_kernel(struct probe_image *image, const char *vmlinux, GError **error)
{
	OWNED(binary) given = vmlinux ? load_binary(vmlinux, error) : NULL;
	struct build_id running = build_id_of_running_kernel();

	if (vmlinux && !given)
		return false;
	image->kind = IMAGE_KERNEL;
	image->name = g_strdup("the kernel");
	image->is_running = !given || build_id_equal(&given->build_id, &running);
	find_files(image, (struct object){ .kind = OBJECT_KERNEL, .path = "[kernel.kallsyms]", .build_id = running },
		   given);
	if (image->binary || image->debug)
		image->symbols = image->file_symbols = elf_symbols_load(image->binary, image->debug, NULL);
	if (image->symbols && (image->symbols->count || given))
		return true;
	image->binary = image->debug = NULL;
	image->symbols = probe_image_kallsyms(image)->kernel;
	return image->symbols->count || fail_hidden(error);
}

/* The file may have been renamed. */
static char *name_within_module(const struct binary *module)
{
	const struct section *info = binary_section(module, ".modinfo");
	struct cursor entries = info ? cursor_over(info->stored.bytes, info->stored.size, false) : (struct cursor){ 0 };

	while (cursor_left(&entries)) {
		const char *entry = cursor_string(&entries);

		if (g_str_has_prefix(entry, "name="))
			return g_strdup(entry + strlen("name="));
	}
	return module_name_of(module->path);
}

static bool fail_unknown_module(const struct probe_image *image, GError **error)
{
	g_autoptr(GArray) listings = module_listings_read();
	struct suggestion suggestion = { .typed = image->name };

	for (size_t i = 0; listings && i < listings->len; i++) {
		const char *name = g_array_index(listings, struct module_listing, i).name;

		if (g_str_equal(name, image->name))
			return fail_hidden(error);
		suggestion_offer(&suggestion, name);
	}

	g_autofree char *nearest = suggestion_text(&suggestion);

	return fail(error, "no module '%s' is loaded or installed%s", image->name, nearest);
}

static bool open_module(struct probe_image *image, const char *module, GError **error)
{
	bool is_path = strchr(module, '/') || strstr(module, ".ko");
	OWNED(binary) given = is_path ? load_binary(module, error) : NULL;

	if (is_path && !given)
		return false;
	if (given && given->type != ET_REL)
		return fail(error, "'%s' is no kernel module; for a program or library, use -x", module);
	image->kind = IMAGE_MODULE;
	image->name = given ? name_within_module(given) : module_name_of(module);

	struct build_id loaded = build_id_of_loaded_module(image->name);
	g_autofree char *path = given ? g_canonicalize_filename(module, NULL) : g_strdup_printf("[%s]", image->name);

	find_files(image, (struct object){ .kind = OBJECT_MODULE, .path = path, .build_id = loaded }, given);
	image->is_running = build_id_equal(&image->object->build_id, &loaded);
	if (image->debug || image->binary)
		image->module = module_image_create(image->debug ? image->debug : image->binary);
	if (image->module) {
		image->file_symbols = elf_symbols_load(image->module->file, NULL, image->module->section_addresses);
		image->symbols = image->file_symbols;
		return true;
	}
	if (given)
		return fail(error, "'%s' is damaged", module);
	image->binary = image->debug = NULL;
	image->symbols = g_hash_table_lookup(probe_image_kallsyms(image)->modules, image->name);
	image->is_running = true;
	return image->symbols || fail_unknown_module(image, error);
}

struct probe_image *probe_image_create(const struct image_opts *opts, GError **error)
{
	OWNED(probe_image) image = g_new0(struct probe_image, 1);
	bool opened;

	image->objects = object_table_create();
	image->finder = finder_create(&opts->finder);
	if (opts->program)
		opened = open_program(image, opts->program, error);
	else if (opts->module)
		opened = open_module(image, opts->module, error);
	else
		opened = open_kernel(image, opts->vmlinux, error);
	return opened ? g_steal_pointer(&image) : NULL;
}

void probe_image_destroy(struct probe_image *image)
{
	if (!image)
		return;
	dwarf_cfi_end(image->eh_frame);
	elf_end(image->elf);
	debug_info_destroy(image->info);
	debug_info_destroy(image->shared_info);
	symbol_table_destroy(image->file_symbols);
	module_image_destroy(image->module);
	kallsyms_destroy(image->kallsyms);
	finder_destroy(image->finder);
	object_table_destroy(image->objects);
	g_free(image->name);
	g_free(image);
}

static Dwarf *open_linked_dwarf(struct probe_image *image)
{
	enum debug_parts parts = DEBUG_UNITS | DEBUG_LINES | DEBUG_LOCATIONS | DEBUG_FRAMES;
	const struct binary *shared = finder_shared_debug_file(image->finder, image->object);

	image->info = debug_info_create(image->debug, parts);
	image->shared_info = shared ? debug_info_create(shared, parts) : NULL;
	if (image->info && image->shared_info)
		dwarf_setalt(debug_info_dwarf(image->info), debug_info_dwarf(image->shared_info));
	return image->info ? debug_info_dwarf(image->info) : NULL;
}

Dwarf *probe_image_dwarf(struct probe_image *image)
{
	if (!image->dwarf_opened && image->module)
		image->dwarf = module_image_dwarf(image->module);
	else if (!image->dwarf_opened && image->debug && binary_has_dwarf(image->debug))
		image->dwarf = open_linked_dwarf(image);
	image->dwarf_opened = true;
	return image->dwarf;
}

bool probe_image_lacks_dwarf(const struct probe_image *image, const char *need, GError **error)
{
	static const char *const cures[] = {
		[IMAGE_KERNEL] = "install the kernel's debug package, or name its vmlinux with -k",
		[IMAGE_MODULE] = "give -m the path of a .ko file that has it, or use --debug-dir",
		[IMAGE_PROGRAM] = "build it with -g, or install its debug file",
	};

	return fail(error, "%s needs debug information, and %s has none: %s", need, image->name, cures[image->kind]);
}

const struct kallsyms *probe_image_kallsyms(struct probe_image *image)
{
	if (!image->kallsyms)
		image->kallsyms = kallsyms_read(LIVE_KALLSYMS);
	if (!image->kallsyms) {
		g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);

		image->kallsyms = kallsyms_parse(nothing);
	}
	return image->kallsyms;
}

Dwarf_Frame *probe_image_frame(struct probe_image *image, uint64_t address)
{
	Dwarf_Frame *frame = NULL;

	if (!image->elf && image->binary && !image->module) {
		image->elf = binary_open_elf(image->binary);
		image->eh_frame = dwarf_getcfi_elf(image->elf);
	}
	if (dwarf_cfi_addrframe(image->eh_frame, address, &frame) == 0 ||
	    dwarf_cfi_addrframe(dwarf_getcfi(probe_image_dwarf(image)), address, &frame) == 0)
		return frame;
	return NULL;
}

const struct section *probe_image_section(const struct probe_image *image, uint64_t address)
{
	const struct binary *file = image->module ? image->module->file : image->binary ? image->binary : image->debug;

	for (size_t i = 0; file && i < file->section_count; i++) {
		const GElf_Shdr *header = &file->sections[i].header;
		uint64_t start = image->module ? image->module->section_addresses[i] : header->sh_addr;

		if ((header->sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC && address - start < header->sh_size)
			return &file->sections[i];
	}
	return NULL;
}

bool probe_image_is_function(const struct probe_image *image, const struct symbol *symbol)
{
	if (image->kind != IMAGE_PROGRAM && symbol_is_preamble(symbol))
		return false;
	if (symbol->type != STT_NOTYPE)
		return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;

	const struct section *section = probe_image_section(image, symbol->start);

	return section && (section->header.sh_flags & SHF_EXECINSTR);
}

const struct symbol *probe_image_function(const struct probe_image *image, uint64_t address)
{
	const struct symbol *symbol = symbol_table_find(image->symbols, address);

	return symbol && probe_image_is_function(image, symbol) ? symbol : NULL;
}
