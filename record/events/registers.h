/* The host's registers, as the bits of sample_regs_user and sample_regs_intr. */
#pragma once

#include "common/cli/options.h"

#if defined(__x86_64__)
#define REGISTERS_ALL UINT64_C(0xff0fff) /* the kernel refuses DS, ES, FS and GS */
#define REGISTERS_FOR_FP_CHAIN 0
#elif defined(__aarch64__)
#define REGISTERS_ALL UINT64_C(0x1ffffffff)
#define REGISTERS_FOR_FP_CHAIN (UINT64_C(1) << 30) /* a leaf's caller is in the link register alone */
#else
#define REGISTERS_ALL 0
#define REGISTERS_FOR_FP_CHAIN 0
#endif

/** Into a uint64_t, from a list of names; all of them without a value. */
cli_parser registers_parse;
