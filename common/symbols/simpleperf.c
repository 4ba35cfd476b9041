#include "common/symbols/simpleperf.h"

#include "format/features.h"

#include <elf.h>

enum file_type {
	FILE_KERNEL,
	FILE_MODULE,
	FILE_ELF,
	FILE_DEX
};

/* The fields of the protobuf messages in the newer section. */
enum {
	FILE_PATH = 1,
	FILE_TYPE,
	FILE_MIN_VADDR,
	FILE_SYMBOL,
	FILE_ELF_INFO = 6,
	FILE_MODULE_INFO
};

enum {
	SYMBOL_VADDR = 1,
	SYMBOL_SIZE,
	SYMBOL_NAME
};

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2
};

struct file {
	char *path;
	uint32_t type;
	uint64_t min_vaddr, offset_of_min_vaddr; /* of its code */
	struct symbol_table *symbols;
};

struct simpleperf_names {
	GHashTable *files; /* by path */
};

struct simpleperf_source {
	struct symbol_source source;
	const struct file *file;
	struct function_pool *pool;
};

struct field {
	uint64_t number, value;
	struct cursor bytes;
};

static void file_destroy(void *data)
{
	struct file *file = data;

	symbol_table_destroy(file->symbols);
	g_free(file->path);
	g_free(file);
}

static void add_symbol(struct file *file, uint64_t vaddr, uint32_t size, const char *name, size_t length)
{
	if (length)
		symbol_table_add(file->symbols,
				 (struct symbol){ .start = vaddr,
						  .name = g_string_chunk_insert_len(file->symbols->names, name, length),
						  .size = size,
						  .type = STT_FUNC });
}

static void read_packed_file(struct cursor *record, struct file *file)
{
	file->path = g_strdup(cursor_string(record));
	file->type = cursor_u32(record);
	file->min_vaddr = cursor_u64(record);
	for (uint32_t left = cursor_u32(record); left && !record->overrun; left--) {
		uint64_t vaddr = cursor_u64(record);
		uint32_t size = cursor_u32(record);
		const char *name = cursor_string(record);

		add_symbol(file, vaddr, size, name, strlen(name));
	}
	if (file->type != FILE_DEX && cursor_left(record) >= sizeof(uint64_t))
		file->offset_of_min_vaddr = cursor_u64(record);
}

/* These messages use two wire types. protobuf-c is not at hand, since rec does without it. */
static bool next_field(struct cursor *message, struct field *field)
{
	uint64_t key = cursor_left(message) ? cursor_varint(message) : 0;

	if (!key)
		return false;
	field->number = key >> 3;
	field->value = cursor_varint(message);
	field->bytes = cursor_split(message, (key & 7) == WIRE_BYTES ? field->value : 0);
	if ((key & 7) != WIRE_BYTES && (key & 7) != WIRE_VARINT)
		cursor_set_overrun(message);
	return !message->overrun;
}

static struct field find_field(struct cursor message, uint64_t number)
{
	struct field field;

	while (next_field(&message, &field)) {
		if (field.number == number)
			return field;
	}
	return (struct field){ .bytes = cursor_over(NULL, 0, false) };
}

static void read_protobuf_file(struct cursor *record, struct file *file)
{
	struct field field;

	while (next_field(record, &field)) {
		if (field.number == FILE_PATH && !file->path) {
			file->path = g_strndup((const char *)field.bytes.at, cursor_left(&field.bytes));
		} else if (field.number == FILE_TYPE) {
			file->type = field.value;
		} else if (field.number == FILE_MIN_VADDR) {
			file->min_vaddr = field.value;
		} else if (field.number == FILE_ELF_INFO || field.number == FILE_MODULE_INFO) {
			file->offset_of_min_vaddr = find_field(field.bytes, 1).value;
		} else if (field.number == FILE_SYMBOL) {
			struct cursor name = find_field(field.bytes, SYMBOL_NAME).bytes;

			add_symbol(file, find_field(field.bytes, SYMBOL_VADDR).value,
				   find_field(field.bytes, SYMBOL_SIZE).value, (const char *)name.at,
				   cursor_left(&name));
		}
	}
}

static struct file *file_create(void)
{
	struct file *file = g_new0(struct file, 1);

	file->symbols = symbol_table_create();
	return file;
}

/* Takes @file, which was read from @record. */
static bool keep_file(struct simpleperf_names *names, struct file *file, const struct cursor *record)
{
	if (record->overrun || !file->path) {
		file_destroy(file);
		return false;
	}
	/* Before it was stored, code was taken to start the file. */
	if (file->offset_of_min_vaddr == UINT64_MAX)
		file->offset_of_min_vaddr = 0;
	symbol_table_finish(file->symbols);
	g_hash_table_replace(names->files, file->path, file);
	return true;
}

static void read_files(struct simpleperf_names *names, struct cursor section,
		       void (*read_file)(struct cursor *record, struct file *file))
{
	while (cursor_left(&section)) {
		struct cursor record = cursor_split(&section, cursor_u32(&section));
		struct file *file = file_create();

		read_file(&record, file);
		if (!keep_file(names, file, &record))
			return;
	}
}

static void read_hiperf_files(struct simpleperf_names *names, struct cursor section, uint16_t machine)
{
	uint64_t thumb_bit = machine == EM_ARM || machine == EM_AARCH64;

	for (uint32_t files_left = cursor_u32(&section); files_left; files_left--) {
		struct file *file = file_create();

		file->path = g_strdup(feature_read_string(&section));
		cursor_u32(&section); /* a type, whose numbers changed between releases */
		file->min_vaddr = cursor_u64(&section);
		file->offset_of_min_vaddr = cursor_u64(&section);
		file->type = file->min_vaddr == UINT64_MAX ? FILE_KERNEL : FILE_ELF;
		feature_read_string(&section); /* the build id */
		for (uint32_t left = cursor_u32(&section); left && !section.overrun; left--) {
			uint64_t vaddr = cursor_u64(&section) & ~thumb_bit;
			uint32_t size = cursor_u32(&section);
			const char *name = feature_read_string(&section);

			add_symbol(file, vaddr, size, name, strlen(name));
		}
		if (!keep_file(names, file, &section))
			return;
	}
}

struct simpleperf_names *simpleperf_names_create(const struct header *header)
{
	struct simpleperf_names *names = g_new(struct simpleperf_names, 1);

	names->files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, file_destroy);
	read_files(names, header_feature(header, FEATURE_SIMPLEPERF_FILE), read_packed_file);
	read_files(names, header_feature(header, FEATURE_SIMPLEPERF_FILE2), read_protobuf_file);
	read_hiperf_files(names, header_feature(header, FEATURE_HIPERF_SYMBOLS), header_elf_machine(header));
	if (!g_hash_table_size(names->files))
		g_clear_pointer(&names, simpleperf_names_destroy);
	return names;
}

void simpleperf_names_destroy(struct simpleperf_names *names)
{
	if (!names)
		return;
	g_hash_table_unref(names->files);
	g_free(names);
}

static size_t lookup(struct symbol_source *source, uint64_t offset, G_GNUC_UNUSED enum symbol_detail detail,
		     struct frame frames[static FRAMES_MAX])
{
	struct simpleperf_source *self = (struct simpleperf_source *)source;
	const struct file *file = self->file;
	uint64_t vaddr = offset;

	if (file->type == FILE_ELF || file->type == FILE_MODULE)
		vaddr += file->min_vaddr - file->offset_of_min_vaddr;
	frames[0] = (struct frame){ function_pool_find(self->pool, file->symbols, vaddr, offset) };
	return frames[0].function != NULL;
}

static void destroy(struct symbol_source *source)
{
	function_pool_destroy(((struct simpleperf_source *)source)->pool);
	g_free(source);
}

struct symbol_source *simpleperf_source_create(const struct simpleperf_names *names, const struct object *object)
{
	static const struct symbol_source_ops ops = { .lookup = lookup, .destroy = destroy };
	const struct file *file =
		g_hash_table_lookup(names->files, object->kind == OBJECT_KERNEL ? "[kernel.kallsyms]" : object->path);
	struct simpleperf_source *self;

	if (!file || !file->symbols->count)
		return NULL;
	self = g_new(struct simpleperf_source, 1);
	*self = (struct simpleperf_source){ .source.ops = &ops, .file = file, .pool = function_pool_create() };
	return &self->source;
}
