/*
 * An ELF file in memory, of any class, byte order and machine. It never changes and holds no descriptor, so threads
 * share it freely. libelf and libdw handles are not thread-safe: each user opens its own.
 */
#pragma once

#include "format/build_id.h"
#include "format/cursor.h"
#include "format/scope.h"

#include <gelf.h>

/** A PT_LOAD. */
struct segment {
	uint64_t file_offset, vaddr, file_size, memory_size;
	bool executable;
	uint64_t alignment; /* at least 1 */
};

struct section {
	const char *name;
	GElf_Shdr header;
	struct span stored; /* as in the file, so perhaps compressed; empty for SHT_NOBITS and past the file's end */
};

struct binary {
	char *path; /* where it was found, for messages */
	GBytes *bytes;
	struct span image; /* the same bytes, read-only */
	struct build_id build_id;
	uint16_t machine, type; /* EM_*, ET_* */
	bool is_64_bit, swapped;
	uint64_t entry_vaddr;
	struct segment *segments;
	size_t segment_count;
	struct section *sections; /* by their ELF index */
	size_t section_count;
};

/** NULL if @bytes is no ELF file. One compressed as a whole, as modules are (xz, gzip, zstd), is expanded. */
struct binary *binary_create(const char *path, GBytes *bytes);
void binary_destroy(struct binary *binary);
DEFINE_OWNED(binary)

/** A handle for one thread, to be freed with elf_end(). Its image is read-only: for DWARF, use debug_info.h. */
Elf *binary_open_elf(const struct binary *binary);

/** The section of that name if it has content in this file, else NULL. */
const struct section *binary_section(const struct binary *binary, const char *name);

/** The content of a section, expanded if it is compressed (zlib, zstd, .zdebug). NULL if absent or damaged. */
GBytes *binary_section_bytes(const struct binary *binary, const char *name);

bool binary_has_dwarf(const struct binary *binary);

/** False for a separate debug file, which has only the headers of the sections that are loaded. */
bool binary_has_code(const struct binary *binary);

/* Conversions go through the segment that holds the address, and fail outside all of them. */
bool binary_offset_to_vaddr(const struct binary *binary, uint64_t file_offset, uint64_t *vaddr);
bool binary_vaddr_to_offset(const struct binary *binary, uint64_t vaddr, uint64_t *file_offset);

/** For an offset past a segment's bytes: its .bss starts in the last page that is mapped from the file. */
bool binary_bss_offset_to_vaddr(const struct binary *binary, uint64_t file_offset, uint64_t *vaddr);

/** The file's bytes from @vaddr to the end of its segment; empty if there are none. */
struct span binary_bytes_at(const struct binary *binary, uint64_t vaddr);
