#include "common/symbols/elf_table.h"

static size_t index_of_type(const struct binary *binary, GElf_Word type)
{
	for (size_t i = 1; i < binary->section_count; i++) {
		if (binary->sections[i].header.sh_type == type && binary->sections[i].stored.size)
			return i;
	}
	return 0;
}

struct elf_table elf_table_open(const struct binary *binary, GElf_Word type)
{
	size_t index = index_of_type(binary, type), large = index_of_type(binary, SHT_SYMTAB_SHNDX);
	struct elf_table table = { 0 };

	if (!index || binary->sections[index].header.sh_link >= binary->section_count)
		return table;
	table.names = binary->sections[binary->sections[index].header.sh_link].stored;
	if (!table.names.size || table.names.bytes[table.names.size - 1] != '\0')
		return table;
	table.elf = binary_open_elf(binary);
	table.symbols = elf_getdata(elf_getscn(table.elf, index), NULL);
	if (large && binary->sections[large].header.sh_link == index)
		table.large_indices = elf_getdata(elf_getscn(table.elf, large), NULL);
	if (table.symbols)
		table.count = table.symbols->d_size / (binary->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
	return table;
}

void elf_table_close(struct elf_table *table)
{
	elf_end(table->elf);
}

bool elf_table_get(const struct elf_table *table, size_t index, struct elf_entry *entry)
{
	GElf_Sym *symbol = &entry->symbol;
	Elf32_Word large_index;

	if (index >= table->count ||
	    !gelf_getsymshndx(table->symbols, table->large_indices, index, symbol, &large_index))
		return false;
	if (!symbol->st_name || symbol->st_name >= table->names.size)
		return false;
	entry->name = (const char *)table->names.bytes + symbol->st_name;
	entry->section = symbol->st_shndx == SHN_XINDEX	    ? large_index
			 : symbol->st_shndx < SHN_LORESERVE ? symbol->st_shndx
							    : 0;
	return true;
}
