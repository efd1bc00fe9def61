package dev.millrace.xgboost;

import dev.millrace.rows.Tensor;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A temporary file of blocks, for a source that would not give the same again. */
final class Spool implements AutoCloseable {
    private final FileChannel file;

    Spool(Path folder) {
        try {
            file = FileChannel.open(
                    Files.createTempFile(folder, "millrace", ".spool"),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        } catch (IOException e) {
            throw failed(e);
        }
    }

    void write(Block block) {
        write(Tensor.of(new int[] {block.rows()}));
        block.pieces()
                .forEach(piece -> Stream.of(piece.values(), piece.offsets(), piece.indices())
                        .map(Tensor::of)
                        .forEach(this::write));
        block.info().values().forEach(values -> write(Tensor.of(values)));
    }

    void rewind() {
        try {
            file.position(0);
        } catch (IOException e) {
            throw failed(e);
        }
    }

    Block read(int features, Set<String> roles) {
        int rows = ints()[0];
        List<Piece> pieces = Stream.generate(() -> new Piece(floats(), ints(), ints()))
                .limit(features)
                .toList();
        SortedMap<String, float[]> info = new TreeMap<>();
        new TreeSet<>(roles).forEach(role -> info.put(role, floats()));
        return new Block(rows, pieces, info);
    }

    private void write(Tensor array) {
        ByteBuffer bytes = ByteBuffer.allocate(4 + 4 * array.size())
                .order(ByteOrder.nativeOrder())
                .putInt(array.size());
        array.writeTo(bytes);
        try {
            for (bytes.flip(); bytes.hasRemaining(); ) {
                file.write(bytes);
            }
        } catch (IOException e) {
            throw failed(e);
        }
    }

    private float[] floats() {
        float[] values = new float[bytes(4).getInt()];
        bytes(4 * values.length).asFloatBuffer().get(values);
        return values;
    }

    private int[] ints() {
        int[] values = new int[bytes(4).getInt()];
        bytes(4 * values.length).asIntBuffer().get(values);
        return values;
    }

    private ByteBuffer bytes(int count) {
        ByteBuffer bytes = ByteBuffer.allocate(count).order(ByteOrder.nativeOrder());
        try {
            while (bytes.hasRemaining()) {
                if (file.read(bytes) < 0) {
                    throw new EOFException();
                }
            }
        } catch (IOException e) {
            throw failed(e);
        }
        return bytes.flip();
    }

    private static UncheckedIOException failed(IOException cause) {
        return new UncheckedIOException("Cannot keep the rows in a temporary file: " + cause, cause);
    }

    @Override
    public void close() {
        try {
            file.close();
        } catch (IOException e) {
            throw failed(e);
        }
    }
}
