/** Millrace turns stored or still-arriving data into training batches. Start at {@code dev.millrace.loaders.DataLoader}. */
@NullMarked
package dev.millrace;

import org.jspecify.annotations.NullMarked;
