"""The TITLE attribute that the Photon-HDF5 specification prescribes for each field written.

The wording is the specification's (photon-hdf5.org): a file with any other does not validate.
"""

_SPECS = "photon_data/measurement_specs"

TITLES = {
    "/": (
        "A file format for photon-counting detector based single-molecule spectroscopy experiments."
    ),
    "acquisition_duration": ("Measurement duration in seconds."),
    "description": ("A user-defined comment describing the data file."),
    "identity": ("Information about the Photon-HDF5 data file."),
    "identity/creation_time": ("Creation time of the current Photon-HDF5 file."),
    "identity/format_name": ("Name of the file format."),
    "identity/format_url": ("Official URL for the Photon-HDF5 format."),
    "identity/format_version": ("Version for the Photon-HDF5 format."),
    "identity/software": ("Name of the software used to create the current Photon-HDF5 file."),
    "identity/software_version": (
        "Version of the software used to create current the Photon-HDF5 file."
    ),
    "photon_data": ("Group containing arrays of photon-data."),
    "photon_data/detectors": ("Array of pixel IDs for each timestamp."),
    "photon_data/measurement_specs": (
        "Metadata necessary for interpretation of the particular type of measurement."
    ),
    f"{_SPECS}/alex_excitation_period1": (
        "Values pair (start-stop range, in timestamps units) identifying photons in the "
        "excitation period of wavelength 1 (the shortest)."
    ),
    f"{_SPECS}/alex_excitation_period2": (
        "Values pair (start-stop range, in timestamps units) identifying photons in the "
        "excitation period of wavelength 2."
    ),
    f"{_SPECS}/alex_offset": (
        "Time offset (in timestamps unit) to apply to timestamps to obtain a properly aligned "
        "alternation histogram."
    ),
    f"{_SPECS}/alex_period": (
        "Period of laser alternation in us-ALEX measurements in timestamps units (defined in "
        "timestamps_specs/)."
    ),
    f"{_SPECS}/detectors_specs": ("Mapping between the pixel IDs and the detection channels."),
    f"{_SPECS}/detectors_specs/spectral_ch1": (
        "Pixel IDs for the first spectral channel (i.e. donor in a 2-color smFRET measurement)."
    ),
    f"{_SPECS}/detectors_specs/spectral_ch2": (
        "Pixel IDs for the second spectral channel (i.e. acceptor in a 2-color smFRET measurement)."
    ),
    f"{_SPECS}/measurement_type": ("Name of the measurement the data represents."),
    "photon_data/timestamps": (
        "Array of photon timestamps. Units specified in timestamps_units (defined in "
        "timestamps_specs/)."
    ),
    "photon_data/timestamps_specs": ("Specifications for timestamps."),
    "photon_data/timestamps_specs/timestamps_unit": (
        "Value of 1-unit timestamp-increment in seconds."
    ),
    "setup": ("Information about the experimental setup."),
    "setup/detectors": (
        "Metadata relative to each detector's pixel. Each field is an array with size equal to "
        "the number of the detectors."
    ),
    "setup/detectors/counts": ("Total number of counts detected by each detector."),
    "setup/detectors/id": ("Detector IDs as they appear on /photon_data/detectors."),
    "setup/excitation_alternated": (
        "New in version 0.5. Indicates whether each excitation source is alternated (True, or "
        "1) or not alternated (False, or 0)."
    ),
    "setup/excitation_cw": (
        "For each excitation source, this field indicates whether excitation is continuous wave"
        " (CW), True (i.e. 1), or pulsed, False (i.e. 0)."
    ),
    "setup/lifetime": (
        "True (i.e. 1) if the measurement includes a nanotimes array of photon arrival times "
        "with respect to a laser pulse (as in TCSPC measurements)."
    ),
    "setup/modulated_excitation": (
        "True (i.e. 1) if there is any form of excitation modulation of excitation wavelength "
        "(as in us-ALEX or PAX) or polarization. This field is also True for pulse-interleaved "
        "excitation (PIE) or ns-ALEX measurements."
    ),
    "setup/num_pixels": ("Total number of detector pixels."),
    "setup/num_polarization_ch": ("Number of distinct polarization states which are acquired."),
    "setup/num_spectral_ch": ("Number of distinct spectral bands which are acquired."),
    "setup/num_split_ch": (
        "Number of distinct detection channels detecting the same spectral band and "
        "polarization. This value is > 1 when using a non-polarizing beam splitter."
    ),
    "setup/num_spots": ('Number of excitation (or detection) "spots" in the sample.'),
}
