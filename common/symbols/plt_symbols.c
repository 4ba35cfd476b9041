/*
 * Each entry jumps through a slot of the GOT, and the relocation of that slot names the target. Linkers order, size and
 * split the entries as they please, so on x86 and AArch64 the jump is decoded. Elsewhere entries follow the
 * relocations.
 */
#include "common/symbols/plt_symbols.h"

#include "common/symbols/elf_table.h"

#include <inttypes.h>

struct plt_entry {
	uint64_t slot; /* first, as the key of the table */
	uint64_t vaddr;
};

struct plt {
	const struct binary *binary;
	const struct symbol_table *symbols;
	struct symbol_table *table;
	struct elf_table dynamic;
	GHashTable *entries; /* those without a name yet */
	uint64_t got_vaddr;  /* what %ebx holds on i386 */
};

bool section_is_plt(const struct section *section)
{
	return (section->header.sh_flags & SHF_EXECINSTR) &&
	       (strcmp(section->name, ".plt") == 0 || g_str_has_prefix(section->name, ".plt.") ||
		strcmp(section->name, ".iplt") == 0);
}

static bool skip_bytes(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return cursor_left(code) >= size && memcmp(code->at, bytes, size) == 0 && cursor_take(code, size);
}

/* [endbr] [mov $index, %r11d or %ecx] [bnd] jmp *slot */
static bool decode_x86(const struct plt *plt, struct cursor *code, uint64_t vaddr, uint64_t *slot)
{
	const uint8_t *start = code->at;

	if (!skip_bytes(code, "\xf3\x0f\x1e\xfa"))
		skip_bytes(code, "\xf3\x0f\x1e\xfb");
	if (skip_bytes(code, "\x41\xbb") || skip_bytes(code, "\xb9"))
		cursor_u32(code);
	skip_bytes(code, "\xf2");
	if (skip_bytes(code, "\xff\xa3")) {
		*slot = (uint32_t)(plt->got_vaddr + cursor_u32(code));
	} else if (skip_bytes(code, "\xff\x25")) {
		int32_t operand = cursor_u32(code);

		*slot = plt->binary->machine == EM_386 ? (uint32_t)operand : vaddr + (code->at - start) + operand;
	} else {
		return false;
	}
	return !code->overrun;
}

/* [bti c] adrp x16, page; ldr x17, [x16, offset] */
static bool decode_aarch64(struct cursor *code, uint64_t vaddr, uint64_t *slot)
{
	uint32_t adrp, ldr;
	int32_t pages;

	if (skip_bytes(code, "\x5f\x24\x03\xd5"))
		vaddr += 4;
	adrp = cursor_u32(code);
	ldr = cursor_u32(code);
	pages = (int32_t)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;
	*slot = (vaddr & ~UINT64_C(0xfff)) + (int64_t)pages * 4096 + (ldr >> 10 & 0xfff) * 8;
	return (adrp & 0x9f00001f) == 0x90000010 && (ldr & 0xffc003ff) == 0xf9400211;
}

static void decode_section(struct plt *plt, const struct section *section)
{
	bool is_arm = plt->binary->machine == EM_AARCH64;
	size_t step = is_arm ? 4 : 8;

	for (size_t at = 0; at < section->stored.size; at += step) {
		struct cursor code = cursor_over(section->stored.bytes + at, section->stored.size - at,
						 G_BYTE_ORDER != G_LITTLE_ENDIAN);
		struct plt_entry entry = { .vaddr = section->header.sh_addr + at };

		if (!(is_arm ? decode_aarch64(&code, entry.vaddr, &entry.slot)
			     : decode_x86(plt, &code, entry.vaddr, &entry.slot)))
			continue;
		g_hash_table_add(plt->entries, g_memdup2(&entry, sizeof(entry)));
		at += (code.at - section->stored.bytes - at - 1) / step * step;
	}
}

static const char *target_of(const struct plt *plt, const GElf_Rela *relocation, bool has_addend)
{
	struct span slot = binary_bytes_at(plt->binary, relocation->r_offset);
	struct cursor stored = cursor_over(slot.bytes, slot.size, plt->binary->swapped);
	const struct symbol *resolver;
	struct elf_entry entry;

	if (GELF_R_SYM(relocation->r_info))
		return elf_table_get(&plt->dynamic, GELF_R_SYM(relocation->r_info), &entry) ? entry.name : NULL;
	resolver = symbol_table_find(plt->symbols, has_addend ? (uint64_t)relocation->r_addend : cursor_u32(&stored));
	return resolver ? resolver->name : NULL;
}

static void add_entry(struct plt *plt, uint64_t vaddr, const char *target)
{
	g_autofree char *name = NULL;
	uint64_t offset = vaddr;

	binary_vaddr_to_offset(plt->binary, vaddr, &offset);
	name = target ? g_strconcat(target, "@plt", NULL) : g_strdup_printf("offset_%#" PRIx64 "@plt", offset);
	symbol_table_add(
		plt->table,
		(struct symbol){ .start = vaddr, .name = symbol_table_keep_name(plt->table, name), .type = STT_FUNC });
}

static bool is_decoded(const struct binary *binary)
{
	return binary->machine == EM_X86_64 || binary->machine == EM_386 || binary->machine == EM_AARCH64;
}

/* Where the entry of the relocation at @index in .rela.plt lies, on the machines that are not decoded; 0 if unknown. */
static uint64_t vaddr_by_position(const struct binary *binary, size_t index)
{
	static const struct {
		uint16_t machine;
		uint8_t header_size, entry_size;
	} layouts[] = { { EM_ARM, 20, 12 }, { EM_RISCV, 32, 16 }, { EM_S390, 32, 32 } };
	const struct section *section = binary_section(binary, ".plt");

	for (size_t i = 0; section && i < G_N_ELEMENTS(layouts); i++) {
		uint64_t at = layouts[i].header_size + index * layouts[i].entry_size;

		if (layouts[i].machine == binary->machine && at < section->header.sh_size)
			return section->header.sh_addr + at;
	}
	return 0;
}

/* Each entry is handed out once. */
static uint64_t take_vaddr_by_slot(struct plt *plt, uint64_t slot)
{
	const struct plt_entry *entry = g_hash_table_lookup(plt->entries, &slot);
	uint64_t vaddr = entry ? entry->vaddr : 0;

	if (entry)
		g_hash_table_remove(plt->entries, &slot);
	return vaddr;
}

static bool get_relocation(Elf_Data *data, int index, bool has_addend, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (has_addend)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

static void name_entries(struct plt *plt, Elf *elf, size_t section_index)
{
	const struct section *section = &plt->binary->sections[section_index];
	bool has_addend = section->header.sh_type == SHT_RELA;
	Elf_Data *data = elf_getdata(elf_getscn(elf, section_index), NULL);
	int count = data ? data->d_size / gelf_fsize(elf, data->d_type, 1, EV_CURRENT) : 0;
	GElf_Rela relocation;

	if (!is_decoded(plt->binary) && !g_str_has_suffix(section->name, ".plt"))
		return;
	/* From the end, since a large library starts with a million relocations that are of no entry. */
	for (int i = count; i-- > 0 && get_relocation(data, i, has_addend, &relocation);) {
		uint64_t vaddr = is_decoded(plt->binary) ? take_vaddr_by_slot(plt, relocation.r_offset)
							 : vaddr_by_position(plt->binary, i);

		if (is_decoded(plt->binary) && !vaddr && !g_hash_table_size(plt->entries))
			break;
		if (vaddr)
			add_entry(plt, vaddr, target_of(plt, &relocation, has_addend));
	}
}

struct symbol_table *plt_symbols_load(const struct binary *binary, const struct symbol_table *symbols)
{
	const struct section *got = binary_section(binary, ".got.plt") ?: binary_section(binary, ".got");
	g_autoptr(GHashTable) entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	struct plt plt = { .binary = binary,
			   .symbols = symbols,
			   .table = symbol_table_create(),
			   .dynamic = elf_table_open(binary, SHT_DYNSYM),
			   .entries = entries,
			   .got_vaddr = got ? got->header.sh_addr : 0 };
	Elf *elf = binary_open_elf(binary);

	for (const struct section *section = binary->sections; section < binary->sections + binary->section_count;
	     section++) {
		if (!section_is_plt(section))
			continue;
		symbol_table_add(plt.table,
				 (struct symbol){ .start = section->header.sh_addr + section->header.sh_size });
		symbol_table_add(plt.table, (struct symbol){ .start = section->header.sh_addr, .name = section->name });
		if (is_decoded(binary))
			decode_section(&plt, section);
	}
	for (size_t i = binary->section_count; i-- > 0;) {
		const GElf_Shdr *header = &binary->sections[i].header;

		if ((header->sh_type == SHT_RELA || header->sh_type == SHT_REL) && (header->sh_flags & SHF_ALLOC))
			name_entries(&plt, elf, i);
	}
	elf_end(elf);
	elf_table_close(&plt.dynamic);
	symbol_table_finish(plt.table);
	return plt.table;
}
