package dev.millrace.files.internal.parquet;

import java.util.Arrays;

/** The repetition and definition levels of some entries, as runs. A long list is two runs, and a column with no nulls is one. */
final class Levels {
    private int[] levels = new int[2];
    private int[] lengths = new int[2];
    private int runs;

    /** Joins the two kinds, each of which is given as definitions. */
    static Levels zip(Levels repetitions, Levels definitions) {
        Levels both = new Levels();
        for (int r = 0, d = 0, usedOfR = 0, usedOfD = 0; r < repetitions.runs && d < definitions.runs; ) {
            int length = Math.min(repetitions.length(r) - usedOfR, definitions.length(d) - usedOfD);
            both.add(repetitions.definition(r), definitions.definition(d), length);
            usedOfR += length;
            usedOfD += length;
            if (usedOfR == repetitions.length(r)) {
                r++;
                usedOfR = 0;
            }
            if (usedOfD == definitions.length(d)) {
                d++;
                usedOfD = 0;
            }
        }
        return both;
    }

    void add(int repetition, int definition, int length) {
        int level = repetition << Byte.SIZE | (definition & 0xFF);
        if (runs > 0 && levels[runs - 1] == level) {
            lengths[runs - 1] = Math.addExact(lengths[runs - 1], length);
        } else if (length > 0) {
            if (runs == levels.length) {
                levels = Arrays.copyOf(levels, 4 * runs);
                lengths = Arrays.copyOf(lengths, 4 * runs);
            }
            levels[runs] = level;
            lengths[runs++] = length;
        }
    }

    int runs() {
        return runs;
    }

    int repetition(int run) {
        return levels[run] >>> Byte.SIZE;
    }

    int definition(int run) {
        return levels[run] & 0xFF;
    }

    int length(int run) {
        return lengths[run];
    }

    int rowsBegun() {
        int rows = 0;
        for (int run = 0; run < runs; run++) {
            rows += repetition(run) == 0 ? lengths[run] : 0;
        }
        return rows;
    }
}
