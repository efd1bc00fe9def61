/** Times each feature through each way in, briefly. {@code sweep.py} puts the peers beside the figures. */
@NullMarked
package dev.millrace.bench.sweep;

import org.jspecify.annotations.NullMarked;
