#include "common/symbols/elf_symbols.h"

#include "common/objects/eh_frame_index.h"
#include "common/symbols/elf_table.h"

struct loading {
	struct symbol_table *table;
	const uint64_t *section_addresses;
	bool sized_only; /* for a second table, whose symbols without a size would displace their twins in the first */
	bool copy_names;
	struct eh_frame_index functions; /* for a table that lacks the local ones; else empty */
};

static bool is_kept_label(const struct elf_entry *entry, const struct section *section)
{
	unsigned visibility = GELF_ST_VISIBILITY(entry->symbol.st_other);

	/* ARM and RISC-V mark where code and data alternate with $x, $d and the like. */
	if (entry->name[0] == '$' || g_str_has_prefix(entry->name, ".L"))
		return false;
	if (section->header.sh_flags & SHF_EXECINSTR)
		return entry->symbol.st_size || (visibility != STV_HIDDEN && visibility != STV_INTERNAL);
	return strstr(section->name, "data");
}

static bool is_kept(const struct elf_entry *entry, const struct section *section)
{
	switch (GELF_ST_TYPE(entry->symbol.st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
	case STT_OBJECT:
		return section->header.sh_flags & SHF_ALLOC;
	case STT_NOTYPE:
		return (section->header.sh_flags & SHF_ALLOC) && is_kept_label(entry, section);
	default:
		return false;
	}
}

static void add_entry(const struct loading *loading, const struct binary *file, const struct elf_entry *entry)
{
	const struct section *section = &file->sections[entry->section];
	struct symbol symbol = {
		.start = entry->symbol.st_value,
		.name = entry->name,
		.size = MIN(entry->symbol.st_size, UINT32_MAX),
		.binding = GELF_ST_BIND(entry->symbol.st_info),
		.type = GELF_ST_TYPE(entry->symbol.st_info),
		.section = entry->section,
	};
	uint64_t section_start = loading->section_addresses ? 0 : section->header.sh_addr;

	if (!is_kept(entry, section) || (loading->sized_only && !symbol.size))
		return;
	/* Linkers mark ends, such as _etext, with symbols that lie just outside their section. */
	if (symbol.start - section_start >= section->header.sh_size)
		return;
	if (file->machine == EM_ARM && symbol.type == STT_FUNC) /* the lowest bit says Thumb */
		symbol.start &= ~UINT64_C(1);
	if (loading->section_addresses) {
		if (loading->section_addresses[entry->section] == UINT64_MAX)
			return;
		symbol.start += loading->section_addresses[entry->section];
	}
	if (loading->copy_names)
		symbol.name = symbol_table_keep_name(loading->table, symbol.name);
	symbol_table_add(loading->table, symbol);
	/* Without a size, it would name the stripped functions behind it. */
	if (!symbol.size && loading->functions.entries.count)
		symbol_table_add(loading->table,
				 (struct symbol){ .start = eh_frame_index_next(&loading->functions, symbol.start) });
}

/* Returns how many global symbols the table has. */
static size_t add_table(const struct loading *loading, const struct binary *file, GElf_Word type)
{
	struct elf_table table = elf_table_open(file, type);
	struct elf_entry entry;
	size_t globals = 0;

	symbol_table_reserve(loading->table, table.count);
	for (size_t i = 1; i < table.count; i++) {
		if (!elf_table_get(&table, i, &entry))
			continue;
		globals += GELF_ST_BIND(entry.symbol.st_info) != STB_LOCAL;
		if (entry.section && entry.section < file->section_count)
			add_entry(loading, file, &entry);
	}
	elf_table_close(&table);
	return globals;
}

static void add_section_ends(const struct loading *loading, const struct binary *file)
{
	for (size_t i = 1; i < file->section_count; i++) {
		const GElf_Shdr *header = &file->sections[i].header;
		uint64_t start = loading->section_addresses ? loading->section_addresses[i] : header->sh_addr;

		if ((header->sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC && header->sh_size && start != UINT64_MAX)
			symbol_table_add(loading->table, (struct symbol){ .start = start + header->sh_size });
	}
}

/* An xz-compressed ELF file with the functions that .dynsym lacks. */
static void add_mini_debug_info(struct loading loading, const struct binary *binary)
{
	g_autoptr(GBytes) packed = binary_section_bytes(binary, ".gnu_debugdata");
	OWNED(binary) file = packed ? binary_create(binary->path, packed) : NULL;

	loading.copy_names = true;
	if (file)
		add_table(&loading, file, SHT_SYMTAB);
}

static size_t dynamic_count(const struct binary *binary)
{
	struct elf_table table = elf_table_open(binary, SHT_DYNSYM);

	elf_table_close(&table);
	return table.count;
}

struct symbol_table *elf_symbols_load(const struct binary *binary, const struct binary *debug,
				      const uint64_t *section_addresses)
{
	struct loading loading = { .table = symbol_table_create(), .section_addresses = section_addresses };
	const struct binary *full = debug && (!binary || binary_section(debug, ".symtab")) ? debug : binary;
	size_t ends, globals = 0;

	if (full)
		add_section_ends(&loading, full);
	ends = loading.table->count;
	if (full)
		globals = add_table(&loading, full, SHT_SYMTAB);
	loading.sized_only = loading.table->count > ends;
	if (binary && !section_addresses) {
		if (!loading.sized_only)
			add_mini_debug_info(loading, binary);
		loading.functions = eh_frame_index_of(binary);
		/* A .symtab repeats all of .dynsym, unless it has been stripped in part. */
		if (globals + 1 < dynamic_count(binary))
			add_table(&loading, binary, SHT_DYNSYM);
	}
	symbol_table_finish(loading.table);
	return loading.table;
}
