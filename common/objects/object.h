/*
 * An object is a piece of code as a recording knows it: a kind, a path and an identity. It says nothing of whether
 * the binary is on this machine. Objects are interned, so their pointers compare, and they never change.
 */
#pragma once

#include "format/record.h"

#define ANONYMOUS_PATH "//anon"
#define DELETED_SUFFIX " (deleted)"

/** The kind decides what an offset into the object is. */
enum object_kind {
	OBJECT_UNKNOWN,	   /* outside every mapping: the run-time address */
	OBJECT_FILE,	   /* a program or library: the file offset */
	OBJECT_VDSO,	   /* the offset in its image */
	OBJECT_JIT,	   /* one process's anonymous executable memory: the run-time address, until symbolizer_pin() */
	OBJECT_DATA,	   /* other anonymous memory, such as [heap]: the run-time address */
	OBJECT_KERNEL,	   /* the run-time address */
	OBJECT_MODULE,	   /* the distance from `load_address` */
	OBJECT_KERNEL_CODE /* a BPF program or trampoline, whose one symbol is `path`: the distance from `load_address`
			    */
};

struct object {
	enum object_kind kind;
	bool guest;
	bool deleted;
	const char *path; /* as recorded, without " (deleted)" */
	struct build_id build_id;
	struct inode_id inode; /* all zero if the mapping had a build id */
	uint64_t content_hash; /* of a file without a build id, in our recordings; else 0 */
	uint64_t load_address; /* kernel: that of `anchor`, 0 if hidden; module or kernel code: where it starts */
	uint64_t module_base;  /* module: where its lasting code starts */
	const char *anchor;    /* kernel: the reference symbol; module: the section; JIT: the jitdump file; or NULL */
	const char *release;   /* kernel, module, vdso: the recorded kernel's release, or NULL */
	uint32_t pid;	       /* JIT: the process */
	uint64_t since;	       /* JIT: the time of its exec or fork; module: of its mapping, 0 if it was there first */
	const struct object *parent; /* JIT: that of the process whose code it inherited by fork, or NULL */

	/* No part of its identity. */
	uint32_t first_pid; /* file: the first process to map it, in whose root it may be; or 0 */

	/* Set by object_table_intern(). */
	uint32_t id;	  /* dense, from 0 */
	const char *name; /* as perf shows it ("libc.so.6", "[ext4]", "[JIT] tid 7"), escaped; equal names are one
			     pointer */
};

static inline bool object_is_kernels(const struct object *object)
{
	return object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE || object->kind == OBJECT_KERNEL_CODE;
}

/** A place in code. It does not depend on the process, so every run of a program shares it. */
struct location {
	const struct object *object;
	uint64_t offset; /* to look up: a return address is already reduced by one */
};

/** Safe to use from several threads. */
struct object_table;

struct object_table *object_table_create(void);
void object_table_destroy(struct object_table *table);
DEFINE_OWNED(object_table)

/** The object that equals @wanted in its identity. It has its own strings, and lives as long as the table. */
const struct object *object_table_intern(struct object_table *table, const struct object *wanted);

/** The same for an @object of any table, with its ancestors. NULL gives NULL. */
const struct object *object_table_adopt(struct object_table *table, const struct object *object);

/** @name escaped, for a name from a recording. Equal names are one pointer, which lives as long as the table. */
const char *object_table_text(struct object_table *table, const char *name);

size_t object_table_count(struct object_table *table);
const struct object *object_table_at(struct object_table *table, uint32_t id);
