package dev.millrace.gpu.internal.tables;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class IdRowsTest {
    /** The budget holds some 600 rows, so they are evicted often. Steps leap, so that finding the oldest takes several histograms. */
    @Property(tries = 30, seed = "18")
    void itHoldsWhatAMapWould_andEvictsTheLongestUnused_alsoAcrossSaving(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        Map<Long, Long> usedAt = new HashMap<>();
        IdRows rows = new IdRows(1, 26_000);
        long step = 0;
        for (int use = 0; use < 5000; use++) {
            step += random.nextInt(4) > 0 ? 0 : 1L << random.nextInt(30);
            long id = (long) random.nextInt(1500) << (seed & 32);
            int row = rows.findAll(new long[] {id})[0];
            assertThat(row != IdRows.ABSENT).isEqualTo(usedAt.containsKey(id));
            if (row == IdRows.ABSENT) {
                row = rows.add(id, step);
                rows.set(row, new float[] {(float) (id % 1009)});
                checkEvicted(rows, usedAt);
            }
            float[] value = new float[1];
            rows.get(row, value, 0, 1);
            assertThat(value).containsExactly((float) (id % 1009));
            rows.use(row, step);
            usedAt.put(id, step);
            assertThat(rows.size()).isEqualTo(usedAt.size());
            rows = use % 997 == 0 ? savedAndRestored(rows) : rows;
        }
        assertThat(rows.size()).isBetween(500, 620);
        rows.forgetBefore(step);
        assertThat(rows.size()).isEqualTo(Collections.frequency(usedAt.values(), step));
        rows.close();
    }

    private static void checkEvicted(IdRows rows, Map<Long, Long> usedAt) {
        if (rows.size() <= usedAt.size()) {
            long newestGone = usedAt.keySet().stream()
                    .filter(id -> rows.find(id) == IdRows.ABSENT)
                    .mapToLong(usedAt::get)
                    .max()
                    .orElseThrow();
            usedAt.keySet().removeIf(id -> rows.find(id) == IdRows.ABSENT);
            assertThat(Collections.min(usedAt.values())).isGreaterThanOrEqualTo(newestGone);
        }
    }

    private static IdRows savedAndRestored(IdRows rows) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (rows) {
            rows.write(new DataOutputStream(bytes), null);
        }
        IdRows restored = new IdRows(1, 26_000);
        restored.read(new DataInputStream(new ByteArrayInputStream(bytes.toByteArray())));
        return restored;
    }
}
