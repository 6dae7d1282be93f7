tagbank_test(boxes_test SOURCES boxes_test.cc DEPS box_detectors opencv_imgcodecs)
