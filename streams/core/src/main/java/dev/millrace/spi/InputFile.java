package dev.millrace.spi;

import java.io.IOException;
import java.nio.channels.SeekableByteChannel;

/** A file as it was when its source was built, on any file system. */
public interface InputFile {
    /** Returns its path from the source's folder, with slashes. */
    String name();

    long size();

    /** Returns a text that changes when the file is written. */
    String version();

    /** Opens it anew, for the caller to close. */
    SeekableByteChannel open() throws IOException;
}
