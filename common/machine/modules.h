/*
 * Kernel modules in a recording. Each has one MMAP2 record for its lasting code, which is all that perf reads, and in
 * front of it NOTE_MODULE_SECTIONS notes:
 *
 *	u32 version (1); u64 the mapping's start; u64 its time; { u64 start, size; NUL-terminated name }[] to the end
 *
 * With notes, each section becomes an object and a mapping of its own. Without, the module is one object.
 */
#pragma once

#include "common/machine/address_space.h"
#include "common/objects/loaded_module.h"

/** The notes whose mapping has not come yet. */
struct module_notes;

struct module_notes *module_notes_create(void);
void module_notes_destroy(struct module_notes *notes);

/** Takes the payload of a NOTE_MODULE_SECTIONS. One that is damaged or of a later version is ignored. */
void module_notes_add(struct module_notes *notes, struct cursor payload);

/** Add the module that @mmap announced at @time to @space. @whole describes it as one object, not yet interned. */
void module_notes_map(struct module_notes *notes, const struct mmap_record *mmap, uint64_t time,
		      const struct object *whole, struct object_table *objects, struct address_space *space);

/** If @removal is the record of a module that goes, drop its mappings, and leave what else came to lie in its range. */
bool modules_unmap(struct address_space *space, const struct ksymbol_record *removal);

/** Append a module's notes and mapping. @size is that of the mapping if the module has no sections. */
void module_encode(GByteArray *out, const struct header *header, const struct loaded_module *module, uint64_t size,
		   const struct stamp *stamp);

/** Append the records that end the mappings of a module's @init sections, or of its others. */
void module_encode_removal(GByteArray *out, const struct loaded_module *module, bool init, const struct stamp *stamp);

/** Append the records that make every OBJECT_MODULE mapping of @space again, as at the start of another file. */
void modules_encode_space(GByteArray *out, const struct header *header, const struct address_space *space,
			  const struct stamp *stamp);
