#include "common/trace/syscalls/kinds.h"

#include "common/cli/escape.h"
#include "common/cli/text.h"
#include "common/trace/field.h"
#include "common/trace/syscalls/constants.h"

#include <arpa/inet.h>
#include <elf.h>
#include <fcntl.h>

#define OPEN_TMPFILE_BIT 020000000

static uint64_t other_value(const struct argument *argument, int distance)
{
	return argument->call->arguments[argument->index + distance];
}

static struct cursor memory_of(const struct argument *argument)
{
	return cursor_over(argument->memory.bytes, argument->memory.size, argument->swapped);
}

static void print_hex(GString *out, const struct argument *argument)
{
	text_string(out, "0x");
	text_hex(out, argument->value, 0);
}

static void print_int(GString *out, const struct argument *argument)
{
	text_signed(out, (int32_t)argument->value, 0);
}

static void print_unsigned(GString *out, const struct argument *argument)
{
	text_unsigned(out, argument->value, 0);
}

static void print_long(GString *out, const struct argument *argument)
{
	text_signed(out, argument->call->abi == ABI_COMPAT ? (int32_t)argument->value : (int64_t)argument->value, 0);
}

static void print_folder(GString *out, const struct argument *argument)
{
	if ((int32_t)argument->value == AT_FDCWD)
		text_string(out, "CWD");
	else
		print_int(out, argument);
}

/* A quote in the text must not end it. */
static void print_text(GString *out, struct span text)
{
	const char *at = (const char *)text.bytes, *end = at + text.size;

	for (const char *quote; (quote = memchr(at, '"', end - at)); at = quote + 1) {
		escape_append(out, at, quote - at);
		text_string(out, "\\x22");
	}
	escape_append(out, at, end - at);
}

static void print_string(GString *out, const struct argument *argument)
{
	text_char(out, '"');
	print_text(out, span_until_nul(argument->memory));
	text_char(out, '"');
}

static void print_ip_address(GString *out, int family, struct cursor *memory)
{
	uint8_t port[2], address[sizeof(struct in6_addr)];
	char text[INET6_ADDRSTRLEN];

	cursor_copy(memory, port, sizeof(port));
	cursor_take(memory, family == AF_INET6 ? sizeof(uint32_t) : 0); /* the flow label */
	cursor_copy(memory, address, family == AF_INET6 ? sizeof(struct in6_addr) : sizeof(struct in_addr));
	if (memory->overrun)
		return;
	text_string(out, ", port: ");
	text_unsigned(out, port[0] << 8 | port[1], 0);
	text_string(out, ", addr: ");
	text_string(out, inet_ntop(family, address, text, sizeof(text)));

	uint32_t scope = family == AF_INET6 ? cursor_u32(memory) : 0;

	if (scope) {
		text_string(out, ", scope_id: ");
		text_unsigned(out, scope, 0);
	}
}

static void print_local_address(GString *out, struct span path)
{
	if (!path.size)
		return;

	bool is_abstract = !path.bytes[0];

	text_string(out, is_abstract ? ", path: @" : ", path: ");
	if (!is_abstract) {
		print_text(out, span_until_nul(path));
		return;
	}
	while (path.size > 1 && !path.bytes[path.size - 1])
		path.size--;
	print_text(out, payload_part(path, 1, path.size));
}

static void print_sockaddr(GString *out, const struct argument *argument)
{
	struct cursor memory = memory_of(argument);
	int family = cursor_u16(&memory);

	text_string(out, "{ .family: ");
	constants_print(out, socket_families, family);
	if (family == AF_INET || family == AF_INET6)
		print_ip_address(out, family, &memory);
	else if (family == AF_LOCAL)
		print_local_address(out, cursor_span(&memory, cursor_left(&memory)));
	text_string(out, " }");
}

static void print_descriptor_pair(GString *out, const struct argument *argument)
{
	struct cursor memory = memory_of(argument);

	text_string(out, "{ ");
	text_signed(out, (int32_t)cursor_u32(&memory), 0);
	text_string(out, ", ");
	text_signed(out, (int32_t)cursor_u32(&memory), 0);
	text_string(out, " }");
}

static void print_timespec(GString *out, const struct argument *argument)
{
	struct cursor memory = memory_of(argument);

	text_string(out, "{ .tv_sec: ");
	text_signed(out, (int64_t)cursor_u64(&memory), 0);
	text_string(out, ", .tv_nsec: ");
	text_signed(out, (int64_t)cursor_u64(&memory), 0);
	text_string(out, " }");
}

static void print_open_flags(GString *out, const struct argument *argument)
{
	constants_print(out, argument->machine == EM_AARCH64 ? open_flags_arm : open_flags_x86, argument->value);
}

static void print_creation_mode(GString *out, const struct argument *argument)
{
	constants_print(out, file_modes, (uint16_t)argument->value);
}

static void print_fcntl_argument(GString *out, const struct argument *argument)
{
	uint32_t command = other_value(argument, -1);

	if (command == F_SETFL)
		print_open_flags(out, argument);
	else if (command == F_SETFD && (uint32_t)argument->value == FD_CLOEXEC)
		text_string(out, "CLOEXEC");
	else if (argument->value <= INT32_MAX)
		print_int(out, argument);
	else
		print_hex(out, argument);
}

static void print_protocol(GString *out, const struct argument *argument)
{
	uint32_t family = other_value(argument, -2);

	if (family == AF_INET || family == AF_INET6)
		constants_print(out, ip_protocols, argument->value);
	else
		print_int(out, argument);
}

static void print_socket_option(GString *out, const struct argument *argument)
{
	uint32_t level = other_value(argument, -1);

	if (level == SOL_SOCKET || level == IPPROTO_TCP)
		constants_print(out, level == SOL_SOCKET ? socket_options : tcp_options, argument->value);
	else
		print_int(out, argument);
}

static const struct kind kinds[] = {
	{ "hex", print_hex, .is_wide = true },
	{ "hex32", print_hex },
	{ "int", print_int },
	{ "uint", print_unsigned },
	{ "long", print_long, .is_wide = true },
	{ "size", print_unsigned, .is_wide = true },
	{ "status", print_int, .shows_zero = true },
	{ "fd", print_int, .shows_zero = true },
	{ "dirfd", print_folder, .shows_zero = true },
	{ "str", print_string, .is_wide = true, .capture = CAPTURE_STRING },
	{ "out_str", print_string, .is_wide = true, .capture = CAPTURE_OUT_STRING },
	{ "sockaddr", print_sockaddr, .is_wide = true, .capture = CAPTURE_SOCKADDR },
	{ "out_sockaddr", print_sockaddr, .is_wide = true, .capture = CAPTURE_OUT_SOCKADDR },
	{ "fd_pair", print_descriptor_pair, .is_wide = true, .capture = CAPTURE_OUT_TWO_INTS },
	{ "timespec", print_timespec, .is_wide = true, .capture = CAPTURE_TWO_LONGS },
	{ "open", print_open_flags, .shows_zero = true },
	{ "creation_mode", print_creation_mode },
	{ "fcntl_arg", print_fcntl_argument, .is_wide = true },
	{ "protocol", print_protocol },
	{ "option", print_socket_option },
	{ 0 },
};

const struct kind *kind_find(const char *name)
{
	const struct kind *lists[] = { kinds, constant_kinds };

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		for (const struct kind *kind = lists[i]; kind->name; kind++)
			if (g_str_equal(kind->name, name))
				return kind;
	g_assert_not_reached();
}

bool argument_is_shown(const struct kind *kind, const struct argument *argument)
{
	if (kind->print == print_creation_mode)
		return other_value(argument, -1) & (O_CREAT | OPEN_TMPFILE_BIT);
	if (kind->print == print_fcntl_argument) {
		uint32_t command = other_value(argument, -1);

		return command != F_GETFD && command != F_GETFL;
	}
	return kind->shows_zero || (kind->is_wide ? argument->value : (uint32_t)argument->value);
}

void argument_print(GString *out, const struct kind *kind, const struct argument *argument)
{
	struct argument narrowed = *argument;

	if (!kind->is_wide)
		narrowed.value = (uint32_t)argument->value;
	if (kind->capture && !argument->memory.bytes)
		print_hex(out, &narrowed);
	else if (kind->print)
		kind->print(out, &narrowed);
	else
		constants_print(out, kind->constants, narrowed.value);
}
