package dev.millrace.rows.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class WeigherTest {
    private static final float[] TABLE = new float[1 << 20];

    static final class Photo {
        final byte[] pixels = new byte[100_000];
        final List<String> tags = Collections.nCopies(100, "x".repeat(50));
        final float[] table = TABLE;
        final Photo itself = this;
    }

    @Test
    void aUsersObject_weighsWhatItHolds_andNotWhatAllShare() {
        Weigher weigher = new Weigher().follow(new Photo());

        assertThat(weigher.next(new Photo())).isBetween(110_000L, 115_000L);
        assertThat(weigher.next(Map.of("photo", new Photo()))).isBetween(110_000L, 115_000L);
    }
}
