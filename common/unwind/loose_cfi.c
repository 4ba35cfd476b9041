#include "common/unwind/loose_cfi.h"

#include "common/unwind/cfi.h"

#include <dwarf.h>

#define REGISTER_LIMIT 256

/* 'r' is a register, 'n' another LEB128 number, 'b' a block with its size, and a digit so many bytes. */
static const char *const operands[64] = {
	[DW_CFA_nop] = "",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rr",
	[DW_CFA_remember_state] = "",
	[DW_CFA_restore_state] = "",
	[DW_CFA_def_cfa] = "rn",
	[DW_CFA_def_cfa_register] = "r",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "rn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_AARCH64_negate_ra_state] = "",
	[DW_CFA_GNU_args_size] = "n",
};

static bool instructions_are_sound(struct cursor cursor)
{
	while (cursor_left(&cursor)) {
		uint8_t opcode = cursor_u8(&cursor);
		const char *operand = opcode < 64 ? operands[opcode] : (opcode & 0xc0) == DW_CFA_offset ? "n" : "";

		for (; operand && *operand; operand++) {
			uint64_t number =
				g_ascii_isdigit(*operand) ? (uint64_t)(*operand - '0') : cursor_varint(&cursor);

			if (*operand == 'r' && number >= REGISTER_LIMIT)
				return false;
			if (*operand != 'r' && *operand != 'n')
				cursor_take(&cursor, number);
		}
		if (!operand)
			return false;
	}
	return !cursor.overrun;
}

/* The size of an address in the functions' entries, or 0. Runtimes write "zR" or "zLR", which end with it. */
static size_t address_size_of(const Dwarf_CIE *cie)
{
	uint8_t encoding = cie->augmentation_data_size ? cie->augmentation_data[cie->augmentation_data_size - 1] : 0;
	size_t size = cie->augmentation_data_size;

	if (!(g_str_equal(cie->augmentation, "zR") && size == 1) &&
	    !(g_str_equal(cie->augmentation, "zLR") && size == 2))
		return 0;
	encoding &= ~DW_EH_PE_pcrel;
	return encoding == DW_EH_PE_sdata4 ? 4 : encoding == DW_EH_PE_sdata8 || encoding == DW_EH_PE_absptr ? 8 : 0;
}

/* libdw trusts an entry to hold all of its fields, and allocates for whatever register it names. */
static bool is_sound(const unsigned char *ident, Elf_Data *data)
{
	Dwarf_Off cie_offset = 0;
	size_t address_size = 0;
	Dwarf_CFI_Entry entry;
	int status;

	for (Dwarf_Off at = 0, next; !(status = dwarf_next_cfi(ident, data, true, at, &next, &entry)); at = next) {
		struct cursor body;

		if (dwarf_cfi_cie_p(&entry)) {
			const Dwarf_CIE *cie = &entry.cie;

			cie_offset = at;
			address_size = address_size_of(cie);
			body = cursor_over(cie->initial_instructions,
					   cie->initial_instructions_end - cie->initial_instructions, false);
			if (cie->initial_instructions > cie->initial_instructions_end ||
			    cie->return_address_register >= REGISTER_LIMIT)
				return false;
		} else {
			if (entry.fde.CIE_pointer != cie_offset || entry.fde.start > entry.fde.end)
				return false;
			body = cursor_over(entry.fde.start, entry.fde.end - entry.fde.start, false);
			cursor_take(&body, 2 * address_size);
			cursor_take(&body, cursor_varint(&body));
		}
		if (!address_size || !instructions_are_sound(body))
			return false;
	}
	return status == 1;
}

/* libdw reads tables only out of an ELF file. */
struct bare_elf {
	Elf64_Ehdr header;
	Elf64_Shdr none, names_header, eh_frame_header;
	char names[16];
	uint8_t eh_frame[];
};

bool loose_cfi_compile(struct span eh_frame, uint64_t eh_frame_vaddr, const struct architecture *arch, uint64_t vaddr,
		       struct rule_answer *answer)
{
	g_autofree struct bare_elf *image = g_malloc(sizeof(*image) + eh_frame.size);
	Dwarf_CFI *cfi;
	bool covered;
	Elf *elf;

	*image = (struct bare_elf){
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_DYN,
			    .e_machine = arch->elf_machine,
			    .e_version = EV_CURRENT,
			    .e_shoff = offsetof(struct bare_elf, none),
			    .e_ehsize = sizeof(Elf64_Ehdr),
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = 3,
			    .e_shstrndx = 1 },
		.names_header = { .sh_type = SHT_STRTAB,
				  .sh_offset = offsetof(struct bare_elf, names),
				  .sh_size = sizeof(image->names) },
		.eh_frame_header = { .sh_name = 1,
				     .sh_type = SHT_PROGBITS,
				     .sh_addr = eh_frame_vaddr,
				     .sh_offset = sizeof(*image),
				     .sh_size = eh_frame.size },
		.names = "\0.eh_frame",
	};
	memcpy(image->eh_frame, eh_frame.bytes, eh_frame.size);
	if (!is_sound(image->header.e_ident, &(Elf_Data){ .d_buf = image->eh_frame, .d_size = eh_frame.size }))
		return false;
	elf_version(EV_CURRENT);
	elf = elf_memory((char *)image, sizeof(*image) + eh_frame.size);
	cfi = dwarf_getcfi_elf(elf);
	covered = cfi_compile(cfi, arch, vaddr, answer);
	dwarf_cfi_end(cfi);
	elf_end(elf);
	return covered;
}
