package dev.millrace.streams;

import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.ledger.SourceLedger;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.Internal;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
/**
 * Which origins of a stream are settled: trained, or dropped on the way. A source leaves out what it has, and commits from it.
 * Thread-safe; chunks may be settled in any order, and more than once.
 */
public final class Ledger {
    private final SourceLedger view;

    public Ledger() {
        this(SourceLedger.of(new Settled()));
    }

    @Internal
    public Ledger(SourceLedger view) {
        this.view = view;
    }

    @Internal
    public SourceLedger view() {
        return view;
    }

    /** Settles a chunk's rows and the origins that it skipped. Call it once training has finished with the chunk. */
    public void settle(Chunk<?> chunk) {
        view.settled().add(chunk.origins(), chunk.trail().skipped());
    }
}
