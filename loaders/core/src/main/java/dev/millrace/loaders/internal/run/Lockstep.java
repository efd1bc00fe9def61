package dev.millrace.loaders.internal.run;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.internal.codec.Envelope;
import dev.millrace.sampling.RankGroup;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** An epoch in which every rank takes the same number of steps. Before each, the ranks tell each other whether they have a batch. */
final class Lockstep<T> implements Iterator<T> {
    private static final long HAS_BATCH = 0;
    private static final long NEEDS_FILLER = 1;
    private static final long HAS_NO_ROW_TO_COPY = 2;

    private final Lender<T> lender;
    private final Loop<T> own;
    private final RankGroup ranks;
    private @Nullable Rows filler;
    private @Nullable T next;
    private boolean ended;

    Lockstep(Lender<T> lender, RankGroup ranks) {
        this.lender = lender;
        this.ranks = ranks;
        own = new Loop<>(lender, true);
    }

    @Override
    public boolean hasNext() {
        if (next != null || ended) {
            return !ended;
        }
        T batch = own.hasNext() ? own.next() : null;
        if (lender.isClosed()) {
            return false; // The others learn it when this rank leaves.
        }
        if (batch != null && filler == null) {
            filler = lender.lentRows().subList(0, 1).compact();
        }
        long[] all = ranks.allGather(batch != null ? HAS_BATCH : filler != null ? NEEDS_FILLER : HAS_NO_ROW_TO_COPY);
        int donor = Arrays.stream(all).boxed().toList().indexOf(HAS_BATCH);
        ended = donor < 0;
        if (!ended && Arrays.stream(all).anyMatch(state -> state == HAS_NO_ROW_TO_COPY)) {
            borrowRow(donor);
        }
        next = batch != null || ended ? batch : lender.lendFiller(requireNonNull(filler));
        return !ended;
    }

    private void borrowRow(int donor) {
        Envelope offer = new Envelope();
        if (ranks.topology().rank() == donor) {
            offer.header().set("row", offer.add(withoutObjects(requireNonNull(filler))));
        }
        Envelope lent = new Envelope(ranks.allGather(offer.toBytes()).get(donor));
        filler = filler != null ? filler : lent.table(lent.header().get("row"));
    }

    /** Objects cannot be sent, so a borrowed row has them missing. */
    private static Rows withoutObjects(Rows row) {
        Map<String, Object> columns = row.columns();
        columns.replaceAll((name, column) -> ColumnType.contains(row.schema().type(name), ColumnType.OBJECT::equals)
                ? Collections.singletonList(null)
                : column);
        return Rows.of(columns);
    }

    @Override
    public T next() {
        if (!hasNext()) {
            throw new NoSuchElementException("The epoch has ended");
        }
        T batch = requireNonNull(next);
        next = null;
        return batch;
    }
}
