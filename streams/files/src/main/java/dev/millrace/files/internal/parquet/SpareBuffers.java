package dev.millrace.files.internal.parquet;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;

/** Arrays that pages are done with. Filling one that is still in the processor's cache is several times as fast as filling a new one. Thread-safe. */
final class SpareBuffers {
    private static final int MOST_BYTES = 8 << 20;
    private static final int MOST_BUFFERS = 16;

    private final Deque<byte[]> spare = new ArrayDeque<>();
    private long bytes;

    /** Returns an array of at least this length, with anything in it. */
    byte[] take(int length) {
        synchronized (this) {
            for (Iterator<byte[]> each = spare.iterator(); each.hasNext(); ) {
                byte[] buffer = each.next();
                if (buffer.length >= length && buffer.length / 2 <= length) {
                    each.remove();
                    bytes -= buffer.length;
                    return buffer;
                }
            }
        }
        return new byte[length + length / 64]; // The next page is likely to be of about this size.
    }

    synchronized void give(byte[] buffer) {
        spare.addFirst(buffer);
        bytes += buffer.length;
        while (bytes > MOST_BYTES || spare.size() > MOST_BUFFERS) {
            bytes -= spare.removeLast().length;
        }
    }

    synchronized void clear() {
        spare.clear();
        bytes = 0;
    }
}
