#include "common/trace/traceevent.h"

#include "common/cli/escape.h"
#include "common/trace/grammar.h"

#include <stdlib.h>
#include <trace-seq.h>

#define FORMAT_MAX_SIZE (1 << 20)
#define FIELD_MAX_END 0xffff
#define ELEMENT_MAX_SIZE 128
#define COUNT_MASK "0xfff" /* bounds every length, index and width that comes from a payload */
#define NESTING_MAX 200
/* Past the farthest element that a field's offset, a dynamic offset and a masked count can reach together. */
#define SCRATCH_SIZE (1 << 20)

/* The library's parser keeps its state in globals. */
G_LOCK_DEFINE_STATIC(parser);

struct traceevent {
	struct tep_handle *tep;
	struct tep_event *event;
	const struct tracing_data *data;
	char *text; /* cut into the three parts that follow */
	const char *name_line, *field_lines, *print_format;
	int last_id;
	bool has_printk_formats;
	kernel_namer *namer;
	void *namer_data;
	struct trace_seq printed;
	uint8_t *scratch; /* zero between uses */
};

static char *name_kernel_function(void *data, unsigned long long *addr, char **module)
{
	struct traceevent *library = data;
	uint64_t start = 0;
	const char *name = library->namer ? library->namer(library->namer_data, *addr, &start) : NULL;

	*addr = start;
	*module = NULL;
	return (char *)name;
}

static struct tep_event *parse_event(struct traceevent *library, const char *print_format)
{
	g_autofree char *text = g_strdup_printf("%s\nID: %d\nformat:\n%s\nprint fmt: %s\n", library->name_line,
						++library->last_id, library->field_lines, print_format);
	struct tep_event *event = NULL;

	G_LOCK(parser);
	/* The library gives the formats of the system "ftrace" powers that we cannot fence in. */
	enum tep_errno status = tep_parse_format(library->tep, &event, text, strlen(text), "any");
	G_UNLOCK(parser);

	return status || !event || event->flags & TEP_EVENT_FL_FAILED ? NULL : event;
}

static bool vet_fields(struct tep_format_field *field)
{
	for (; field; field = field->next) {
		if (!field->name || !field->type || field->offset < 0 || field->size < 0 ||
		    field->offset > FIELD_MAX_END - field->size)
			return false;
		if (field->flags & TEP_FIELD_IS_DYNAMIC && field->size != sizeof(uint32_t))
			return false;
		field->elementsize = MIN(field->elementsize, ELEMENT_MAX_SIZE);
		field->arraylen = MIN(field->arraylen, (unsigned)field->size);
	}
	return true;
}

static bool vet_event(struct tep_event *event)
{
	const struct tep_format_field *type = event ? tep_find_common_field(event, "common_type") : NULL;

	return type && type->offset == 0 && type->size == sizeof(uint16_t) && vet_fields(event->format.common_fields) &&
	       vet_fields(event->format.fields);
}

/* End the text before @label, and return what follows it. */
static char *cut_at(char *text, const char *label)
{
	char *found = text ? strstr(text, label) : NULL;

	if (!found)
		return NULL;
	*found = '\0';
	return found + strlen(label);
}

static bool split_format(struct traceevent *library, struct span text)
{
	if (text.size > FORMAT_MAX_SIZE)
		return false;
	library->text = g_strndup((const char *)text.bytes, text.size);

	char *field_lines = cut_at(cut_at(library->text, "\nID: "), "\nformat:\n");
	char *print_format = cut_at(field_lines, "\nprint fmt: ");

	library->name_line = library->text;
	library->field_lines = field_lines;
	library->print_format = print_format ? g_strchomp(print_format) : NULL;
	return print_format && grammar_accepts_name(library->name_line) && grammar_accepts_fields(field_lines);
}

struct traceevent *traceevent_create(const struct tracing_data *data, const struct format_text *format,
				     kernel_namer *namer, void *namer_data)
{
	struct traceevent *library = g_new0(struct traceevent, 1);

	library->tep = tep_alloc();
	library->data = data;
	library->namer = namer;
	library->namer_data = namer_data;
	trace_seq_init(&library->printed);
	tep_set_file_bigendian(library->tep, data->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(library->tep, data->long_size);
	tep_set_function_resolver(library->tep, name_kernel_function, library);
	if (split_format(library, format->text))
		library->event = parse_event(library, "\"\"");
	if (vet_event(library->event))
		return library;
	traceevent_destroy(library);
	return NULL;
}

void traceevent_destroy(struct traceevent *library)
{
	if (!library)
		return;
	tep_free(library->tep);
	trace_seq_destroy(&library->printed);
	g_free(library->scratch);
	g_free(library->text);
	g_free(library);
}

struct tep_event *traceevent_event(const struct traceevent *library)
{
	return library->event;
}

const char *traceevent_print_format(const struct traceevent *library)
{
	return library->print_format;
}

/* Turn *@count into `*count & COUNT_MASK`. The library frees the new nodes with the rest; g_malloc() is malloc(). */
static void mask_count(struct tep_print_arg **count)
{
	struct tep_print_arg *mask = g_new0(struct tep_print_arg, 1), *masked = g_new0(struct tep_print_arg, 1);

	*mask = (struct tep_print_arg){ .type = TEP_PRINT_ATOM, .atom.atom = g_strdup(COUNT_MASK) };
	*masked = (struct tep_print_arg){ .next = g_steal_pointer(&(*count)->next), .type = TEP_PRINT_OP };
	masked->op = (struct tep_print_arg_op){ .op = g_strdup("&"), .left = *count, .right = mask };
	*count = masked;
}

struct vetting {
	struct tep_event *event;
	GPtrArray *fields;
	unsigned depth;
};

static bool vet_argument(struct vetting *vetting, struct tep_print_arg *argument);

static bool vet_field_name(struct vetting *vetting, const char *name)
{
	struct tep_format_field *field = name ? tep_find_any_field(vetting->event, name) : NULL;

	if (field && !g_ptr_array_find(vetting->fields, field, NULL))
		g_ptr_array_add(vetting->fields, field);
	return field;
}

static bool vet_array(struct vetting *vetting, struct tep_print_arg *array)
{
	return vet_argument(vetting, array) &&
	       (array->type == TEP_PRINT_FIELD || array->type == TEP_PRINT_DYNAMIC_ARRAY);
}

static bool vet_count(struct vetting *vetting, struct tep_print_arg **count)
{
	if (!vet_argument(vetting, *count))
		return false;
	mask_count(count);
	return true;
}

static bool vet_operation(struct vetting *vetting, struct tep_print_arg_op *operation)
{
	if (!operation->op || !vet_argument(vetting, operation->left))
		return false;

	const struct tep_print_arg *right = operation->right;

	switch (operation->op[0]) {
	case '[':
		return vet_count(vetting, &operation->right);
	case '/':
	case '%':
		return right && right->type == TEP_PRINT_ATOM && right->atom.atom &&
		       strtoull(right->atom.atom, NULL, 0);
	case '?':
		if (!right || right->type != TEP_PRINT_OP)
			return false;
		break;
	}
	return vet_argument(vetting, operation->right);
}

static bool vet_node(struct vetting *vetting, struct tep_print_arg *argument)
{
	switch (argument->type) {
	case TEP_PRINT_NULL:
		return true;
	case TEP_PRINT_ATOM:
		return argument->atom.atom;
	case TEP_PRINT_FIELD:
		return vet_field_name(vetting, argument->field.name);
	case TEP_PRINT_STRING:
		return vet_field_name(vetting, argument->string.string);
	case TEP_PRINT_BITMASK:
	case TEP_PRINT_CPUMASK:
		return vet_field_name(vetting, argument->bitmask.bitmask);
	case TEP_PRINT_DYNAMIC_ARRAY:
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return argument->dynarray.field && vet_field_name(vetting, argument->dynarray.field->name);
	case TEP_PRINT_FLAGS:
		return vet_argument(vetting, argument->flags.field);
	case TEP_PRINT_SYMBOL:
		return vet_argument(vetting, argument->symbol.field);
	case TEP_PRINT_TYPE:
		return argument->typecast.type && vet_argument(vetting, argument->typecast.item);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return vet_array(vetting, argument->hex.field) && vet_count(vetting, &argument->hex.size);
	case TEP_PRINT_INT_ARRAY:
		return vet_array(vetting, argument->int_array.field) &&
		       vet_argument(vetting, argument->int_array.el_size) &&
		       vet_count(vetting, &argument->int_array.count);
	case TEP_PRINT_OP:
		return vet_operation(vetting, &argument->op);
	default:
		return false;
	}
}

static bool vet_argument(struct vetting *vetting, struct tep_print_arg *argument)
{
	if (!argument || vetting->depth == NESTING_MAX)
		return false;
	vetting->depth++;

	bool is_safe = vet_node(vetting, argument);

	vetting->depth--;
	return is_safe;
}

/* "%s" of an address prints the kernel's constant string there. */
static void load_printk_formats(struct traceevent *library)
{
	struct span text = library->data->printk_formats;
	g_autofree char *copy = g_strndup((const char *)text.bytes, text.size);

	if (copy)
		tep_parse_printk_formats(library->tep, copy);
	library->has_printk_formats = true;
}

struct tep_event *traceevent_parse(struct traceevent *library, const char *print_format, GPtrArray *fields)
{
	struct vetting vetting = { grammar_accepts_print(print_format) ? parse_event(library, print_format) : NULL,
				   fields };

	if (!vetting.event || !vet_event(vetting.event))
		return NULL;
	for (struct tep_print_arg *argument = vetting.event->print_fmt.args; argument; argument = argument->next)
		if (!vet_argument(&vetting, argument))
			return NULL;
	if (!library->has_printk_formats && strstr(print_format, "s\""))
		load_printk_formats(library);
	return vetting.event;
}

/* The library looks an event up by the number at the start of its payload. */
static struct tep_record copy_payload(struct traceevent *library, const struct tep_event *event, struct span raw)
{
	uint16_t type = library->data->big_endian ? GUINT16_TO_BE(event->id) : GUINT16_TO_LE(event->id);
	size_t size = MIN(raw.size, FIELD_MAX_END);

	if (!library->scratch)
		library->scratch = g_malloc0(SCRATCH_SIZE);
	if (size)
		memcpy(library->scratch, raw.bytes, size);
	memcpy(library->scratch, &type, sizeof(type));
	trace_seq_reset(&library->printed);
	return (struct tep_record){ .data = library->scratch, .size = (int)MAX(size, sizeof(type)) };
}

static void take_printed(struct traceevent *library, const struct tep_record *record, GString *out)
{
	memset(record->data, 0, record->size);
	escape_append(out, library->printed.buffer, strnlen(library->printed.buffer, library->printed.len));
}

void traceevent_print(struct traceevent *library, const struct tep_event *event, struct span raw, GString *out)
{
	struct tep_record record = copy_payload(library, event, raw);

	tep_print_event(library->tep, &library->printed, &record, "%s", TEP_PRINT_INFO);
	take_printed(library, &record, out);
}

void traceevent_print_field(struct traceevent *library, const struct tep_format_field *field, struct span raw,
			    GString *out)
{
	struct tep_record record = copy_payload(library, library->event, raw);

	tep_print_field_content(&library->printed, record.data, record.size, (struct tep_format_field *)field);
	take_printed(library, &record, out);
}
