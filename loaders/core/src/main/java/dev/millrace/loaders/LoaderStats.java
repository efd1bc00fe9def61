package dev.millrace.loaders;

import dev.millrace.rows.Collator;

/**
 * What a run has done so far.
 *
 * @param plans how many row structures collation has built a plan for; at {@link Collator#MAX_PLANS}, further ones take
 *     a slower path, so give rows the same keys
 */
public record LoaderStats(int plans) {}
