package dev.millrace.streams.internal.windows;

import dev.millrace.rows.Split;
import dev.millrace.streams.internal.ledger.Sequence;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Which split each key that is remembered came from, so that one whose readings are spread over several is refused. Thread-safe. */
final class KeyOwners {
    private final Map<Key, Split> owners = new ConcurrentHashMap<>();

    /** Returns the other split that has the key, if there is one. Files that are read in order share their keys, and leave them to what follows. */
    @Nullable
    Split claim(Key key, Split split) {
        if (Sequence.isLaterPass(split)) {
            return null;
        }
        Split owner = owners.merge(key, split, (earlier, now) -> handsOn(earlier, now) ? now : earlier);
        return owner.equals(split) ? null : owner;
    }

    private static boolean handsOn(Split earlier, Split now) {
        TrackedSplit.Role role = TrackedSplit.roleOf(earlier);
        return role.chained() && role.lineage().equals(TrackedSplit.roleOf(now).lineage());
    }

    void release(Key key) {
        owners.remove(key);
    }
}
