/* The types of variables, as far as a probe cares. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/** Those up to TYPE_FLOAT fit a register. */
enum type_kind {
	TYPE_SIGNED,
	TYPE_UNSIGNED,
	TYPE_POINTER,
	TYPE_FLOAT,
	TYPE_ARRAY,
	TYPE_RECORD,
	TYPE_OTHER
};

/** The type of a variable, member, function, pointer or array, behind its typedefs and qualifiers. False for void. */
bool type_of(Dwarf_Die *entry, Dwarf_Die *type);

enum type_kind type_kind(Dwarf_Die *type);

/** 0 if unknown. */
uint64_t type_size(Dwarf_Die *type);

/** The declared type of @entry as a programmer would write it. Free it. */
char *type_name_of(Dwarf_Die *entry);

struct member {
	Dwarf_Die type;
	uint64_t bit_offset;
	unsigned bit_size; /* 0 unless it is a bit field */
};

struct suggestion;

/** Looks into base classes and anonymous members too. The names that it passes are offered to @suggestion. */
bool type_find_member(Dwarf_Die *record, const char *name, struct member *member, struct suggestion *suggestion);

/** The bytes between the elements of an array's @dimension. *@is_last tells whether those are no arrays. */
uint64_t array_stride(Dwarf_Die *array, unsigned dimension, bool *is_last);
