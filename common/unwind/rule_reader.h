/* Compiles rules from the binaries themselves: .eh_frame, .debug_frame, .gopclntab and jitdump files. */
#pragma once

#include "common/objects/finder.h"
#include "common/unwind/rule.h"

/** Safe to use from several threads. */
struct rule_reader;

/** @finder must outlive it. */
struct rule_reader *rule_reader_create(struct finder *finder);
void rule_reader_destroy(struct rule_reader *reader);
DEFINE_OWNED(rule_reader)

/** The context is a struct rule_reader. It always answers. */
rule_provider rule_reader_answer;
