package dev.millrace.files.internal.parquet;

import java.lang.ref.WeakReference;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Lets the readers of a table that are in the same row group decompress each page once. A shuffle starts at several places of a group, and
 * all need its dictionaries. It keeps no page alive, and forgets everything when the last reader closes.
 */
final class SharedPages {
    private final IdentityHashMap<ParquetFooter.Group, WeakReference<OfGroup>> groups = new IdentityHashMap<>();
    final SpareBuffers buffers = new SpareBuffers();
    private int readers;

    static final class OfGroup {
        private final Map<Long, WeakReference<StoredPage>> byPosition = new ConcurrentHashMap<>();

        @Nullable
        StoredPage get(long position) {
            WeakReference<StoredPage> known = byPosition.get(position);
            return known == null ? null : known.get();
        }

        void put(long position, StoredPage page) {
            byPosition.put(position, new WeakReference<>(page));
        }
    }

    synchronized void join() {
        readers++;
    }

    synchronized OfGroup of(ParquetFooter.Group group) {
        groups.values().removeIf(pages -> pages.refersTo(null));
        WeakReference<OfGroup> known = groups.get(group);
        OfGroup pages = known == null ? null : known.get();
        if (pages == null) {
            pages = new OfGroup();
            groups.put(group, new WeakReference<>(pages));
        }
        return pages;
    }

    synchronized void leave() {
        if (--readers == 0) {
            groups.clear();
            buffers.clear();
        }
    }
}
