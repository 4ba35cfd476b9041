/* Findings in words: what is wrong, why, and the command that cures it. All of it is escaped. */
#pragma once

#include "report/views/check/findings.h"

/** One clause with the share. */
char *finding_summary(const struct findings *findings, enum finding_kind kind);

char *culprit_cause(const struct findings *findings, enum finding_kind kind, const struct culprit *culprit);

/** @culprit is NULL for a finding that has none. */
char *finding_cure(const struct findings *findings, enum finding_kind kind, const struct culprit *culprit);
