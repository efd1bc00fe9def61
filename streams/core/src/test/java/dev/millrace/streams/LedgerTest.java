package dev.millrace.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class LedgerTest {
    private static final Split SPLIT = Split.whole("test", "row ", 0);

    /** Covers the offsets from {@code from} up to {@code to}, with a row at the last. */
    private static Chunk<String> span(long from, long to) {
        ChunkBuilder chunk = new ChunkBuilder(1, false);
        chunk.start(SPLIT, from);
        chunk.row(to - 1);
        return chunk.build(List.of("row"));
    }

    @Property(seed = "3", tries = 100)
    void safeOffset_isTheFirstThatIsNotSettled(@ForAll long seed) {
        Random random = new Random(seed);
        long[] widths = {1, 1, 1, 2, 70, 65_536, 5_000_000_000L};
        long[] bounds = new long[41];
        for (int i = 1; i < bounds.length; i++) {
            bounds[i] = bounds[i - 1] + widths[random.nextInt(widths.length)];
        }
        Ledger ledger = new Ledger();
        BitSet settled = new BitSet();
        for (int step = 0; step < 200; step++) {
            int i = random.nextInt(40);
            ledger.settle(span(bounds[i], bounds[i + 1]));
            settled.set(i);
            Ledger checked = step % 2 == 0 ? ledger : ledger.copy();
            int other = random.nextInt(40);
            assertThat(checked.safeOffset(SPLIT)).isEqualTo(bounds[settled.nextClearBit(0)]);
            assertThat(checked.isSettled(SPLIT, bounds[other])).isEqualTo(settled.get(other));
            assertThat(checked.untouchedFrom(SPLIT)).isEqualTo(bounds[settled.length()]);
        }
    }

    @Test
    void begin_yieldsToAPositionThatIsKnown() {
        Ledger ledger = new Ledger();
        assertThat(ledger.begin(SPLIT, 0)).isZero();
        assertThat(ledger.begin(SPLIT, 100)).isZero();
        assertThat(new Ledger().begin(SPLIT, 100)).isEqualTo(100);
    }

    @Property(tries = 200, seed = "1")
    void afterARewind_rowsOfTheOldLogSettleNothingFromThere(
            @ForAll @LongRange(max = 200_000) long settled, @ForAll @LongRange(max = 200_000) long diverged) {
        Split old = Split.whole("log", "offset ", 0);
        Ledger ledger = new Ledger();
        ledger.begin(old, settled);
        ledger.settle(Chunk.of(List.of("ahead"), Origins.of(old, 300_000)));

        ledger.rewind(old, diverged);
        ledger.settle(Chunk.of(List.of("late"), Origins.of(old, diverged)));
        assertThat(ledger.safeOffset(old)).isEqualTo(Math.min(settled, diverged));
        assertThat(ledger.isSettled(old, diverged) || ledger.isSettled(old, 300_000))
                .isFalse();

        ledger.settle(Chunk.of(List.of("new"), Origins.of(ledger.current(old), diverged)));
        assertThat(Ledger.fromJson(ledger.toJson()).isSettled(old, diverged)).isTrue();
    }
}
