/*
 * A record as a view of its bytes, and the records that are not samples.
 *
 * A decoder returns false for a record too short for its fields; its strings are borrowed from the record.
 * An encoder appends one whole record, with the trailer that the stamp's event calls for.
 */
#pragma once

#include "format/build_id.h"
#include "format/header.h"

struct record {
	const uint8_t *bytes; /* the record header first */
	uint32_t size;
	uint32_t type;
	uint16_t misc;
	bool swapped;
	uint64_t time;		   /* 0 if it has none */
	const struct event *event; /* NULL for a tool's record */
	uint64_t offset;	   /* in the file; within compressed data, that of the record around it */
	GBytes *owner;		   /* from a queue: a reference to this keeps the bytes */
};

/** Who wrote a record, and when: the trailer of one that is no sample. Absent fields are 0. */
struct stamp {
	const struct event *event;
	uint32_t pid, tid;
	uint64_t time;
	uint64_t id, stream_id;
	uint32_t cpu;
};

/** The size of the record at @bytes, which must hold a record header, with any payload that follows outside it. */
uint64_t record_extent(const uint8_t *bytes, size_t available, bool swapped);

/** View the record at the start of @bytes, and find its event and time. False if it is not whole or has no event. */
bool record_view(const struct header *header, const void *bytes, size_t available, struct record *record);

/** What lies between the record header and the trailer. */
struct cursor record_body(const struct record *record);
struct stamp record_stamp(const struct record *record);

static inline enum cpu_mode record_mode(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/** perf's name without its prefix ("MMAP2"), or NULL for a type that we do not know. */
const char *record_type_name(uint32_t type);

/** Start a record in @out, for a type without an encoder below. Pass the result to record_end(). */
size_t record_begin(GByteArray *out, uint32_t type, uint16_t misc);
/** Pad the record, add the trailer unless @stamp is NULL, and fill in the size. */
void record_end(GByteArray *out, size_t start, const struct stamp *stamp);

/** Instead of record_end(), for a record that is not padded. */
void record_set_size(GByteArray *out, size_t start, size_t size);

/** A file as the kernel names it where it gives no build id. */
struct inode_id {
	uint32_t major, minor;
	uint64_t number, generation;
};

/** MMAP and MMAP2. */
struct mmap_record {
	uint32_t pid, tid;
	uint64_t start, size, file_offset;
	struct build_id build_id; /* the record holds this or `inode` */
	struct inode_id inode;
	uint32_t prot, flags; /* for MMAP, what its misc bits imply */
	enum cpu_mode mode;
	const char *path;
};
bool mmap_decode(const struct record *record, struct mmap_record *mmap);
/** Always as MMAP2. */
void mmap_encode(GByteArray *out, const struct mmap_record *mmap, const struct stamp *stamp);

struct comm_record {
	uint32_t pid, tid;
	bool exec;
	const char *name;
};
bool comm_decode(const struct record *record, struct comm_record *comm);
void comm_encode(GByteArray *out, const struct comm_record *comm, const struct stamp *stamp);

/** FORK and EXIT. */
struct task_record {
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
	bool synthesized; /* a task that ran already: it does not inherit its parent's mappings */
};
bool task_decode(const struct record *record, struct task_record *task);
void task_encode(GByteArray *out, uint32_t type, const struct task_record *task, const struct stamp *stamp);

/** LOST (records of any type that found the ring full) and LOST_SAMPLES (which has no id). */
struct lost_record {
	uint64_t id, count;
};
bool lost_decode(const struct record *record, struct lost_record *lost);
void lost_encode(GByteArray *out, uint32_t type, const struct lost_record *lost, const struct stamp *stamp);

struct ksymbol_record {
	uint64_t start;
	uint32_t size;
	uint16_t kind, flags;
	const char *name;
};
bool ksymbol_decode(const struct record *record, struct ksymbol_record *ksymbol);
void ksymbol_encode(GByteArray *out, const struct ksymbol_record *ksymbol, const struct stamp *stamp);

struct cgroup_record {
	uint64_t id;
	const char *path;
};
bool cgroup_decode(const struct record *record, struct cgroup_record *cgroup);
void cgroup_encode(GByteArray *out, const struct cgroup_record *cgroup, const struct stamp *stamp);

/** SWITCH and SWITCH_CPU_WIDE. The stamp has the task that switches. */
struct switch_record {
	bool out, preempted;
	uint32_t other_pid, other_tid; /* NO_ID in SWITCH */
};
bool switch_decode(const struct record *record, struct switch_record *change);

/** One of our payloads. It has no time, so a reader gets it ahead of the records around it. */
struct note_record {
	enum note_kind kind;
	struct cursor payload;
};
#define NOTE_MAX_SIZE 65000
/** False for any record that is not a note. */
bool note_decode(const struct record *record, struct note_record *note);
void note_encode(GByteArray *out, const struct header *header, enum note_kind kind, const void *payload, size_t size);
/** The start of a note whose @size bytes the caller supplies, as record_begin() starts a record. */
size_t note_begin(GByteArray *out, const struct header *header, enum note_kind kind, size_t size);
