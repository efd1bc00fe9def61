/** Which offsets of which splits are settled, and what steps with state remembered there. */
@NullMarked
package dev.millrace.streams.internal.ledger;

import org.jspecify.annotations.NullMarked;
