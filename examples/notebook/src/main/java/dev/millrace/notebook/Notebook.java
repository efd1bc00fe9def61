package dev.millrace.notebook;

import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** The helpers that every cell can call. None leaves anything open when its cell is interrupted or run again. */
public final class Notebook {
    private static final Map<String, AutoCloseable> OWNED = new LinkedHashMap<>();
    private static Function<String, Consumer<String>> display = first -> html -> {};

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(Notebook::closeAll));
    }

    private Notebook() {}

    /** {@code show} displays HTML, and returns what replaces it. */
    static synchronized void showPlotsIn(Function<String, Consumer<String>> show) {
        display = show;
    }

    /** Shows an empty plot, and returns it. Give it to a trainer's {@code onStep}. */
    public static synchronized TrainingPlot plot() {
        return new TrainingPlot(display.apply("Waiting for the first step"));
    }

    /** Returns a loader's first batch. Nothing is committed. */
    public static Batch peek(DataLoader loader) {
        try (Run run = loader.open()) {
            return run.iterator().next();
        }
    }

    /** Reads up to this many batches, and returns the closed run, which shows its stages' statistics. Nothing is committed. */
    public static Run profile(DataLoader loader, long batches) {
        try (Run run = loader.open()) {
            for (Iterator<Batch> loop = run.browse(); run.stats().batches() < batches && loop.hasNext(); ) {
                loop.next();
            }
            return run;
        }
    }

    /** Opens something that outlives its cell, after closing what had this name before. */
    public static synchronized <T extends AutoCloseable> T own(String name, Supplier<T> open) {
        close(name);
        T opened = open.get();
        OWNED.put(name, opened);
        return opened;
    }

    /** Closes everything that {@link #own} has, newest first. */
    public static synchronized void closeAll() {
        List<String> names = new ArrayList<>(OWNED.keySet());
        Collections.reverse(names);
        names.forEach(Notebook::close);
    }

    private static void close(String name) {
        try (AutoCloseable old = OWNED.remove(name)) {
            // Closing is all.
        } catch (Exception e) {
            throw new IllegalStateException("Cannot close " + name, e);
        }
    }
}
