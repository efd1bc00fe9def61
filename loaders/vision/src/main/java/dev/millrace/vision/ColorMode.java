package dev.millrace.vision;

/** What a file is decoded to. */
public enum ColorMode {
    RGB,
    GREY,
    /** The stored numbers of a palette or grey PNG, BMP or GIF, as masks need. */
    INDICES
}
